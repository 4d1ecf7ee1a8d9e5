"""One OpenAI-compatible endpoint. Every way that it can fail becomes a `ModelError` that holds no key."""

import json
import os
import re
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from email.utils import parsedate_to_datetime
from itertools import islice
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import msgspec

from lorepath.core.arguments import storable
from lorepath.core.errors import ModelError
from lorepath.core.secrets.redaction import redact, redact_values
from lorepath.core.text.excerpts import one_line, printable
from lorepath.core.text.tokens import count_tokens
from lorepath.workspace.settings import ModelSettings

_ATTEMPTS = 3
_FIRST_WAIT_SECONDS, _LONGEST_WAIT_SECONDS = 0.5, 30.0
_DETAIL_CHARS = 160
_SHORTEST_SECRET = 6
_THINKING = re.compile(r"\A.*</think(?:ing)?>", re.DOTALL)
_STILL_THINKING = re.compile(r"(?<![`'\"])<think(?:ing)?>")
_REFUSED = re.compile(r"unsupported|not support|not allowed|unknown|unrecognized|only .{0,30}(?:support|allow)|instead")
_BRACES_TRIED = 20
_MEANINGS = {
    401: "refused the key",
    402: "wants payment",
    403: "refused the request",
    404: "knows no such model or path",
    429: "is limiting requests",
}


class Reply(NamedTuple):
    """One message from a model."""

    text: str
    tool_calls: list[dict[str, Any]]


class EndpointError(ModelError):
    """A failure of the endpoint itself, as opposed to a bad answer."""

    def __init__(self, message: str, status: int | None = None, wait: float | None = None, said: str = "") -> None:
        super().__init__(message)
        self.status, self.wait = status, wait
        self._said = said.lower()

    def refuses(self, parameter: str) -> bool:
        """Return whether the model does not take this parameter, or this value of it."""
        return self.status in (400, 422, None) and parameter in self._said and bool(_REFUSED.search(self._said))

    @property
    def passing(self) -> bool:
        return self.status == 429 or (self.status or 0) >= 500 or (self.status == 402 and self.wait is not None)

    @property
    def final(self) -> bool:
        """True if other requests would fail in the same way."""
        return self.status in (401, 402, 404)

    @property
    def refuses_form(self) -> bool:
        """True if the tools or the schema may be what was refused. Servers differ in the status they give."""
        return self.status in (400, 422) or re.search(r"\btools?\b|response_format", str(self)) is not None


class UnreachableError(EndpointError):
    """The endpoint could not be reached at all."""

    @property
    def final(self) -> bool:
        return True


class CallLimitError(ModelError):
    """Another call would pass the caller's limit."""


def chosen(settings: ModelSettings, name: str | None, base_url: str | None) -> ModelSettings | None:
    """Return the model's settings, or None if none is configured. A key in the environment configures nothing."""
    if base_url and base_url.rstrip("/") != settings.base_url.rstrip("/"):
        # The configured key is for the configured address.
        settings = msgspec.structs.replace(settings, api_key_env="", input_price=0.0, output_price=0.0)
    settings = msgspec.structs.replace(settings, name=name or settings.name, base_url=base_url or settings.base_url)
    if bool(settings.name) != bool(settings.base_url):
        raise ModelError("A model needs both a name and an address: --model and --base-url, or [model] in config.toml.")
    return settings if settings.name else None


class Endpoint:
    """A connection to one model, which counts calls, tokens and cost."""

    def __init__(self, settings: ModelSettings, call_limit: int | None = None) -> None:
        try:
            import openai
        except ImportError as error:
            raise ModelError(
                "Using a model needs the `llm` extra: pip install '.[llm]' in Lorepath's folder."
            ) from error
        self._settings, self._openai = settings, openai
        self.host, self.model = host_of(settings.base_url), settings.name
        usual = "OPENROUTER_API_KEY" if self.host == "openrouter.ai" else "LOREPATH_API_KEY"
        self._key_variable = settings.api_key_env or usual
        self._key = os.environ.get(self._key_variable, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise ModelError(f"{self._key_variable} holds characters that no key has. Set it again.")

        class Client(openai.OpenAI):
            """OpenAI's client, sending only our own headers."""

            @property
            def default_headers(self) -> dict[str, Any]:
                """Only our own headers. The usual ones take keys and ids from OPENAI_CUSTOM_HEADERS and others."""
                json_only = dict.fromkeys(("Accept", "Content-Type"), "application/json")
                return {**json_only, "User-Agent": self.user_agent, "Authorization": f"Bearer {self.api_key}"}

        self._client = Client(
            base_url=settings.base_url, api_key=self._key or "none", timeout=settings.timeout_seconds, max_retries=0
        )
        self._lock = threading.Lock()
        self.calls = self.tokens = 0
        self.cost = 0.0
        self.call_limit = call_limit
        self.reply_limit = settings.max_reply_tokens
        # Most servers know only these. What a model refuses is changed once, for all later calls.
        self._parameters: dict[str, int] = {"temperature": 0, "max_tokens": self.reply_limit}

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
        if tools:
            request["tools"] = tools
        if schema:
            request["response_format"] = {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}}
        for attempt in range(_ATTEMPTS - 1):
            try:
                return self._adapting(request)
            except EndpointError as error:
                wait = _FIRST_WAIT_SECONDS * 2**attempt if error.wait is None else error.wait
                if error.refuses_form and request.pop("response_format", None):
                    continue  # Not every model takes a schema, and the prompt asks for the same shape.
                if not error.passing or wait > _LONGEST_WAIT_SECONDS:
                    raise
                time.sleep(wait)
        return self._adapting(request)

    def _adapting(self, request: dict[str, Any]) -> Reply:
        """Send a request, and adapt the parameters if they are refused.

        Reasoning models take no temperature, and have another name for the reply's limit.
        """
        while True:
            parameters = self._parameters
            try:
                return self._once(request | parameters)
            except EndpointError as error:
                refused = {name for name in ("temperature", "max_tokens") if name in parameters and error.refuses(name)}
                if not refused:
                    raise
                renamed = {"max_completion_tokens": self.reply_limit} if "max_tokens" in refused else {}
                self._parameters = {name: parameters[name] for name in parameters.keys() - refused} | renamed

    def _once(self, request: dict[str, Any]) -> Reply:
        with self._lock:
            if self.call_limit is not None and self.calls >= self.call_limit:
                raise CallLimitError("The limit on calls was reached.")
            self.calls += 1
        text, retry_after = self._post(request)
        try:
            body = json.loads(text)
            if fault := body.get("error") or body["choices"][0].get("error"):
                code = str(fault.get("code")) if isinstance(fault, dict) else ""
                raise self._refusal(int(code) if code.isdecimal() else None, fault, retry_after)
            message, ending = body["choices"][0]["message"], body["choices"][0].get("finish_reason")
            reply = Reply(
                self._without_key(_text_of(message)), [dict(each) for each in message.get("tool_calls") or ()]
            )
            self._count(body.get("usage") or {}, request, reply)
        except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError):
            raise EndpointError(f"{self.host} gave a malformed answer.") from None
        if ending == "content_filter":
            raise ModelError(f"The model's reply was cut off by {self.host}'s content filter.")
        if ending in ("length", "max_tokens") or _STILL_THINKING.search(reply.text):
            limit = f"max_reply_tokens under [model], which is {self.reply_limit:,}"
            raise ModelError(f"The model's reply was cut off before its end. Raise {limit}, or the server's context.")
        return reply

    def _post(self, request: dict[str, Any]) -> tuple[str, str | None]:
        """Post a request, and return the body and any Retry-After.

        The client's own errors hold the request, so they are not chained.
        """
        openai = self._openai
        try:
            response = self._client.chat.completions.with_raw_response.create(**request)
        except openai.APITimeoutError:
            limit = f"{self._settings.timeout_seconds:g} s"
            raise EndpointError(f"{self.host} did not answer within {limit} (timeout_seconds under [model]).") from None
        except openai.APIStatusError as error:
            raise self._refusal(error.status_code, error.body, error.response.headers.get("retry-after")) from None
        except (openai.OpenAIError, ValueError):
            raise UnreachableError(f"{self.host} could not be reached. Check the address, and that it is up.") from None
        return response.text, response.headers.get("retry-after")

    def _count(self, usage: Mapping[str, Any], request: Mapping[str, Any], reply: Reply) -> None:
        read = int(usage.get("prompt_tokens") or count_tokens(json.dumps(request["messages"])))
        written = int(usage.get("completion_tokens") or count_tokens(reply.text))
        with self._lock:
            self.tokens += read + written
            self.cost += float(usage.get("cost") or self.price(read, written))

    def price(self, read: int, written: int) -> float:
        return (read * self._settings.input_price + written * self._settings.output_price) / 1e6

    def _refusal(self, status: int | None, body: object, retry_after: str | None) -> EndpointError:
        what = f"{_MEANINGS.get(status, 'failed')} (status {status})" if status else "reported an error"
        said = str((body.get("message") if isinstance(body, dict) else body) or "")
        detail = one_line(printable(redact(self._without_key(said))), _DETAIL_CHARS).rstrip(".")
        message = f"{self.host} {what}: {detail}." if detail else f"{self.host} {what}."
        if status == 401:
            message += f" Check {self._key_variable}." if self._key else f" Set {self._key_variable}."
        return EndpointError(message, status, _seconds(retry_after), self._without_key(str(body)))

    def _without_key(self, text: str) -> str:
        """Hide the key in a text, unless it is short. Local servers get keys such as "x", which are in every text."""
        return text.replace(self._key, "[key]") if len(self._key) >= _SHORTEST_SECRET else text


def host_of(address: str) -> str:
    """Return an address's host with its port, and without any user or password."""
    try:
        parts = urlsplit(address)
        if parts.scheme in ("http", "https") and parts.hostname and address.isprintable():
            return f"{parts.hostname}:{parts.port}" if parts.port else parts.hostname
    except ValueError:
        pass
    raise ModelError("The model's address is not a URL. Give one such as http://127.0.0.1:8080/v1.")


def _text_of(message: Mapping[str, Any]) -> str:
    content = message.get("content") or ""
    if isinstance(content, list):
        content = "".join(part.get("text", "") for part in content)
    return storable(_THINKING.sub("", content))


def _seconds(retry_after: str | None) -> float | None:
    """Return the seconds to wait by a Retry-After header, which holds either seconds or a date."""
    if retry_after is None:
        return None
    if re.fullmatch(r"\d+(\.\d+)?", retry_after):
        return float(retry_after)
    try:
        return max(0.0, parsedate_to_datetime(retry_after).timestamp() - time.time())
    except ValueError:
        return None


def json_in(text: str) -> dict[str, Any]:
    """Return the JSON object in a reply, or an empty one. Models like to wrap it in a code fence or a sentence."""
    for brace in islice(re.finditer(r"\{", text), _BRACES_TRIED):
        with suppress(ValueError, RecursionError):
            return dict(json.JSONDecoder(strict=False).raw_decode(text, brace.start())[0])
    return {}
