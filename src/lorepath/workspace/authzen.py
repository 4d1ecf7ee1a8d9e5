"""A client for the OpenID AuthZEN evaluations API. It sends paths and labels, and never any text."""

import http.client
import json
import os
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from typing import Any
from urllib.parse import urlsplit

# Some services refuse a larger batch unless they are set up for it.
BATCH = 50
TOKEN_VARIABLE = "LOREPATH_PDP_TOKEN"
_PATH = "/access/v1/evaluations"
_MAX_REPLY_BYTES = 4 << 20
_LONGEST_WAIT_SECONDS = 3600


class ServiceError(Exception):
    """The service gave no decision. The message completes "The policy service …"."""


def evaluate(
    endpoint: str, owner: str, channel: str, action: str, resources: Sequence[Mapping[str, Any]], timeout: float
) -> list[bool]:
    """Return the service's decision on each resource. Each batch has `timeout` seconds."""
    timeout = min(timeout, _LONGEST_WAIT_SECONDS)
    ids = [each["path"] or each["memory"] for each in resources]
    decisions: dict[int, bool] = {}
    for batch in _batches(ids):
        request = {
            "subject": {"type": "user", "id": owner, "properties": {"channel": channel}},
            "action": {"name": action},
            "evaluations": [
                {"resource": {"type": "memory", "id": ids[each], "properties": resources[each]}} for each in batch
            ],
        }
        try:
            answers = [each["decision"] for each in json.loads(_post(endpoint, request, timeout))["evaluations"]]
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            raise ServiceError("gave an answer that is not AuthZEN") from error
        if len(answers) != len(batch) or not all(isinstance(each, bool) for each in answers):
            raise ServiceError("did not decide on every resource")
        decisions.update(zip(batch, answers, strict=True))
    return [decisions[position] for position in range(len(ids))]


def _batches(ids: Sequence[str]) -> Iterator[list[int]]:
    """Yield batches of positions in `ids`. No id repeats in one, since Cerbos would judge both by the first."""
    seen, rounds = Counter[str](), defaultdict[int, list[int]](list)
    for position, name in enumerate(ids):
        rounds[seen[name]].append(position)
        seen[name] += 1
    for positions in rounds.values():
        yield from (positions[start : start + BATCH] for start in range(0, len(positions), BATCH))


def _post(endpoint: str, request: Mapping[str, Any], timeout: float) -> bytes:
    """Post a request and return the reply. Redirects are not followed, so it goes only where the user said."""
    address, deadline = urlsplit(endpoint), time.monotonic() + timeout
    path = address.path.rstrip("/").removesuffix(_PATH) + _PATH
    headers = {"Content-Type": "application/json"}
    if token := os.environ.get(TOKEN_VARIABLE):
        headers["Authorization"] = f"Bearer {token}"
    connect = http.client.HTTPSConnection if address.scheme == "https" else http.client.HTTPConnection
    try:
        with closing(connect(address.netloc, timeout=timeout)) as connection:
            connection.request("POST", path, json.dumps(request), headers)
            response, body = connection.getresponse(), b""
            if response.status != 200:
                raise ServiceError(f"answered with status {response.status}")
            while len(body) < _MAX_REPLY_BYTES and (chunk := response.read1(65536)):
                body += chunk
                if time.monotonic() > deadline:
                    raise TimeoutError
            return body
    except TimeoutError as error:
        raise ServiceError(f"did not answer within {timeout:g} s") from error
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise ServiceError(f"could not be reached ({type(error).__name__})") from error
