"""Sending requests to an OpenAI-compatible server, and retrying those that fail for a while.

OpenAI's own client is not used, because it adds headers and keys from the environment.
"""

import json
import random
import time
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import httpx2
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from pivotlab.core.errors import PivotlabError

CUT = "length"  # the finish_reason of a reply that reached its limit of tokens
FILTERED = "content_filter"

FIRST_PAUSE = 0.5  # seconds before the first retry; it doubles with each
_LONGEST_PAUSE = 8
_LONGEST_RETRY_AFTER = 120
_BAD_GATEWAY = 502
_UNAVAILABLE = 503
# Statuses that are about the address, the account or the service, whatever text is sent.
_ABOUT_NO_TEXT = {*range(300, 400), 401, 402, 404, 405, 407, 429, _UNAVAILABLE}
_THIS_MACHINE = ("localhost", "127.0.0.1", "::1", "0.0.0.0")


@dataclass(frozen=True)
class Completion:
    text: str
    is_cut: bool = False
    is_refused: bool = False


@dataclass(frozen=True)
class ErrorReply:
    """An error in place of a completion. One that has no HTTP status is given the nearest."""

    status: int
    message: str
    retry_after: str | None = None

    @property
    def is_transient(self) -> bool:
        if self.status == 402:  # OpenRouter's limit on requests under way has this status too
            return self.retry_after is not None
        return self.status in (408, 409, 429) or self.status >= 500


class Client:
    """Asks one endpoint for completions. Threads may share it."""

    def __init__(
        self, url: str, key: str, timeout: float, retries: int, endings: Collection[str | None]
    ) -> None:
        self._url = url
        self._key = key
        self._retries = retries
        self._endings = endings  # the values of finish_reason with which a complete reply ends
        self._http = httpx2.Client(
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=timeout,
            limits=httpx2.Limits(max_connections=None),
            trust_env=urlsplit(url).hostname not in _THIS_MACHINE,  # which needs no proxy
        )

    def complete(self, body: dict[str, Any]) -> Completion | ErrorReply:
        """Return a completion, or an error that may concern this text alone. Raise any other."""
        for retry in range(self._retries + 1):
            answer = self._send(body)
            if isinstance(answer, Completion):
                return answer
            if not answer.is_transient or retry == self._retries:
                break
            time.sleep(_pause(retry, answer.retry_after))
        assert isinstance(answer, ErrorReply)
        message = answer.message.replace(self._key, "[the key]") if self._key else answer.message
        message = " ".join(message.split())[:300]
        if answer.status in _ABOUT_NO_TEXT:
            raise PivotlabError(
                f"A request to {self._url} failed ({message}). "
                "Finished translations are kept for the next run"
            )
        return ErrorReply(answer.status, message)

    def _send(self, body: dict[str, Any]) -> Completion | ErrorReply:
        try:
            response = self._http.post(self._url, json=body)
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError) as error:
            return ErrorReply(_UNAVAILABLE, f"no connection: {error}")
        except httpx2.HTTPError as error:
            return ErrorReply(_BAD_GATEWAY, f"{type(error).__name__}: {error}")
        status, retry_after = response.status_code, response.headers.get("Retry-After")
        if response.is_redirect:  # following it would send the text to an address nobody named
            return ErrorReply(status, f"it has moved to {response.headers.get('Location')}")
        if not response.is_success:
            return ErrorReply(status, f"status {status}: {response.text}", retry_after)
        try:
            return self._completion_in(response.json(), retry_after)
        except (ValueError, LookupError, TypeError, AttributeError):
            return ErrorReply(_BAD_GATEWAY, f"no completion in {response.text!r}")

    def _completion_in(self, body: Any, retry_after: str | None) -> Completion | ErrorReply:
        """Read a body with status 200. Routers report errors there once a model has started."""
        error = body.get("error") or body["choices"][0].get("error")
        if error:
            code = error.get("code") if isinstance(error, dict) else None
            status = code if isinstance(code, int) and 400 <= code < 600 else _BAD_GATEWAY
            return ErrorReply(status, json.dumps(error, ensure_ascii=False), retry_after)
        choice = body["choices"][0]
        message = choice.get("message") or {"content": choice["text"]}
        text = message.get("content") or ""
        if not isinstance(text, str):
            raise TypeError("The content is not text")
        ending = choice.get("finish_reason", "stop")  # a simple server has no such field
        if ending not in (*self._endings, CUT, FILTERED):
            return ErrorReply(
                _BAD_GATEWAY,
                f"it ended with the finish_reason {json.dumps(ending)}, which is not in the engine "
                "file's `finish_reasons`",
                retry_after,
            )
        is_refused = ending == FILTERED or bool(message.get("refusal"))
        return Completion(text, is_cut=ending == CUT, is_refused=is_refused)


def _pause(retry: int, retry_after: str | None) -> float:
    """Return the seconds that the server asks for, or else an exponential backoff with jitter."""
    if retry_after:
        with suppress(InvalidHeader):
            return min(Retry().parse_retry_after(retry_after), _LONGEST_RETRY_AFTER)
    return min(FIRST_PAUSE * 2.0**retry, _LONGEST_PAUSE) * random.uniform(0.75, 1)
