"""One OpenAI-compatible endpoint. Every way that it can fail becomes a `ModelError` that holds no key."""

import json
import os
import re
import threading
import time
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import msgspec

from lorepath.errors import ModelError
from lorepath.text.excerpts import one_line, printable
from lorepath.text.redaction import redact, redact_values
from lorepath.text.tokens import count_tokens
from lorepath.workspace.settings import ModelSettings

MAX_REPLY_TOKENS = 1200
_ATTEMPTS = 3
_FIRST_WAIT_SECONDS, _LONGEST_WAIT_SECONDS = 0.5, 30.0
_MEANINGS = {
    401: "refused the key",
    402: "wants payment",
    403: "refused the request",
    404: "knows no such model or path",
    429: "is limiting requests",
}


class Reply(NamedTuple):
    text: str
    tool_calls: list[dict[str, Any]]


class EndpointError(ModelError):
    def __init__(self, message: str, status: int | None = None, wait: float | None = None) -> None:
        super().__init__(message)
        self.status, self.wait = status, wait

    @property
    def passing(self) -> bool:
        return self.status == 429 or (self.status or 0) >= 500 or (self.status == 402 and self.wait is not None)

    @property
    def final(self) -> bool:
        """Whether other requests would fail in the same way."""
        return self.status in (401, 402, 403, 404)


def chosen(settings: ModelSettings, name: str | None, base_url: str | None) -> ModelSettings | None:
    """None when no model is configured. A key in the environment configures nothing."""
    if base_url and base_url != settings.base_url:
        # The configured key is for the configured address.
        settings = ModelSettings(name=settings.name, timeout_seconds=settings.timeout_seconds)
    settings = msgspec.structs.replace(settings, name=name or settings.name, base_url=base_url or settings.base_url)
    if bool(settings.name) != bool(settings.base_url):
        raise ModelError("A model needs both a name and an address: --model and --base-url, or [model] in config.toml.")
    return settings if settings.name else None


class Endpoint:
    def __init__(self, settings: ModelSettings) -> None:
        try:
            import openai
        except ImportError as error:
            raise ModelError(
                "Using a model needs the `llm` extra: pip install '.[llm]' in Lorepath's folder."
            ) from error
        if not re.match(r"https?://[^/\s]", settings.base_url):
            raise ModelError("The model's address must start with http:// or https://.")
        self._settings, self._openai = settings, openai
        self.host = redact(settings.base_url).split("/")[2]
        on_openrouter = urlsplit(settings.base_url).hostname == "openrouter.ai"
        variable = settings.api_key_env or ("OPENROUTER_API_KEY" if on_openrouter else "LOREPATH_API_KEY")
        self._key = os.environ.get(variable, "").strip()
        self._client = openai.OpenAI(
            base_url=settings.base_url,
            api_key=self._key or "none",
            organization="",
            project="",
            timeout=settings.timeout_seconds,
            max_retries=0,
        )
        self._lock = threading.Lock()
        self.calls = self.tokens = 0
        self.cost = 0.0
        self.call_limit: int | None = None

    def close(self) -> None:
        self._client.close()

    def complete(
        self,
        messages: Sequence[Mapping[str, Any]],
        *,
        tools: Sequence[Mapping[str, Any]] = (),
        schema: Mapping[str, Any] | None = None,
    ) -> Reply:
        request: dict[str, Any] = {"model": self._settings.name, "messages": redact_values(list(messages))}
        request |= {"temperature": 0, "max_tokens": MAX_REPLY_TOKENS}
        if tools:
            request["tools"] = tools
        if schema:
            request["response_format"] = {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}}
        for attempt in range(_ATTEMPTS - 1):
            try:
                return self._once(request)
            except EndpointError as error:
                wait = _FIRST_WAIT_SECONDS * 2**attempt if error.wait is None else error.wait
                if error.status in (400, 422) and request.pop("response_format", None):
                    continue  # Not every model takes a schema, and the prompt asks for the same shape.
                if not error.passing or wait > _LONGEST_WAIT_SECONDS:
                    raise
                time.sleep(wait)
        return self._once(request)

    def _once(self, request: dict[str, Any]) -> Reply:
        with self._lock:
            if self.call_limit is not None and self.calls >= self.call_limit:
                raise EndpointError("The limit on calls was reached.")
            self.calls += 1
        openai = self._openai
        try:
            raw = self._client.chat.completions.with_raw_response.create(**request).text
        except openai.APITimeoutError:
            raise EndpointError(f"{self.host} did not answer within {self._settings.timeout_seconds:g} s.") from None
        except openai.APIStatusError as error:
            raise self._refusal(error.status_code, error.body, error.response.headers.get("retry-after")) from None
        except (openai.OpenAIError, ValueError):
            raise EndpointError(f"{self.host} could not be reached.") from None
        try:
            body = json.loads(raw)
            if fault := body.get("error") or body["choices"][0].get("error"):
                code = fault.get("code") if isinstance(fault, dict) else None
                raise self._refusal(code if isinstance(code, int) else None, fault, None)
            message = body["choices"][0]["message"]
            reply = Reply(str(message.get("content") or ""), [dict(each) for each in message.get("tool_calls") or ()])
            self._count(body.get("usage") or {}, request, reply)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise EndpointError(f"{self.host} gave a malformed answer.") from None
        return reply

    def _count(self, usage: Mapping[str, Any], request: Mapping[str, Any], reply: Reply) -> None:
        read = int(usage.get("prompt_tokens") or count_tokens(json.dumps(request["messages"])))
        written = int(usage.get("completion_tokens") or count_tokens(reply.text))
        with self._lock:
            self.tokens += read + written
            self.cost += float(usage.get("cost") or self.price(read, written))

    def price(self, read: int, written: int) -> float:
        return (read * self._settings.input_price + written * self._settings.output_price) / 1e6

    def _refusal(self, status: int | None, body: object, retry_after: str | None) -> EndpointError:
        detail = str((body.get("message") if isinstance(body, dict) else body) or "")
        detail = one_line(printable(redact(detail.replace(self._key, "[key]") if self._key else detail)), 160)
        what = f"{_MEANINGS.get(status, 'failed')} (status {status})" if status else "reported an error"
        wait = float(retry_after) if retry_after and re.fullmatch(r"\d+(\.\d+)?", retry_after) else None
        return EndpointError(f"{self.host} {what}{f': {detail}' if detail else '.'}", status, wait)


def json_in(text: str) -> Any:
    """The JSON object in a reply, which models like to wrap in a code fence or a sentence. None if there is none."""
    try:
        return json.JSONDecoder(strict=False).raw_decode(text, text.index("{"))[0]
    except (ValueError, RecursionError):
        return None
