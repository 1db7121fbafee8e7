"""An engine that prompts a language model behind an OpenAI-compatible server."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import field
from functools import cached_property
from typing import Annotated, Any, Literal

from pivotlab.core.errors import PivotlabError
from pivotlab.core.languages import ENGLISH
from pivotlab.core.settings import Count, Must, Positive, Whole
from pivotlab.core.varieties import any_language
from pivotlab.engines.decoding import Decoding
from pivotlab.engines.external.client import Client, ErrorReply
from pivotlab.engines.external.replies import Failure, sounds_like_refusal, translation_in_chat
from pivotlab.engines.external.requesting import RequestingEngine, RequestSettings
from pivotlab.engines.files import EngineFile
from pivotlab.engines.jobs import Direction

TEXT = "{text}"
PROMPT = (
    "Translate the following text from {source_name} into {target_name}. "
    "Reply with the translation alone.\n\n{text}"
)
_ATTEMPTS = 3  # requests for one text, as long as the replies are not translations
_LIMIT_FOR_REASONING = 4096  # the least max_tokens after a reply was cut
_OWN_FIELDS = ("max_tokens", "temperature", "top_p", "seed")  # what pivotlab adds to a request
_TOO_LONG = re.compile(r"(?i)context|too (?:large|long|many)")
_SAME_MEANING = 30  # the chrF of a back-translation that shows a reply to be a translation
_REFUSED = Failure("was a refusal")


class ServerSettings(RequestSettings):
    server: Annotated[str, Must(pattern=r"^https?://[^@\s]+$")]  # such as http://localhost:8080/v1
    model: str
    prompt: str = PROMPT
    system: str | None = None  # a system message
    api: Literal["chat", "completions"] = "chat"  # the latter applies no chat template
    options: dict[str, Any] = field(default_factory=dict)  # further fields; null removes one
    key_variable: Annotated[str, Must(pattern=r"^[A-Z_][A-Z0-9_]*$")] | None = None
    concurrency: Count = 4
    timeout: Positive = 120  # seconds for one request
    retries: Whole = 5  # after a timeout, a lost connection, or a status such as 429 or 500
    # The values of finish_reason with which a complete reply ends.
    finish_reasons: tuple[str | None, ...] = ("stop", "eos", "eos_token", "stop_sequence")

    def __post_init__(self) -> None:
        super().__post_init__()
        if TEXT not in self.prompt:
            raise ValueError(f"prompt must hold {TEXT}, where the text to translate goes")


class Server(RequestingEngine):
    samples = True

    def __init__(self, file: EngineFile) -> None:
        self._settings = file.settings(ServerSettings)
        super().__init__(file.name, self._settings)
        self.concurrency = self._settings.concurrency
        self._has_answered = False
        self._least_limit = 0  # rises once the model turns out to reason before it answers

    def require(self, directions: Iterable[Direction], sampling: bool = False) -> None:
        super().require(directions, sampling)
        variable = self._settings.key_variable
        if variable and not self._key:
            raise PivotlabError(f"{self.name} needs a key in the environment variable {variable}")
        if not (self._key.isascii() and self._key.isprintable()):  # an error would quote it
            raise PivotlabError(f"The key in {variable} holds a line break or a foreign character")

    def fingerprint(self, direction: Direction, decoding: Decoding) -> object:
        return [self._settings.server, self._body(TEXT, direction, decoding, _token_limit(TEXT))]

    def request(
        self, texts: list[str], direction: Direction, decoding: Decoding
    ) -> Sequence[str | Failure]:
        return [self._translation(text, direction, decoding) for text in texts]

    def _translation(self, text: str, direction: Direction, decoding: Decoding) -> str | Failure:
        """Ask for a translation. Raise the limit after a cut reply, and sample after a bad one."""
        limit = max(_token_limit(text), self._least_limit)
        draw = 0
        was_cut = False
        for _ in range(_ATTEMPTS):
            body = self._body(text, direction, decoding, limit, draw)
            answer = self._client.complete(body)
            if isinstance(answer, ErrorReply):
                self._require_known_fields(answer, body, text)
                return Failure(f"was an error ({answer.message})")
            self._has_answered = True
            if answer.is_cut:
                found: str | Failure = Failure("was cut off at max_tokens")
                if was_cut:  # the model may be repeating itself
                    draw += 1
                limit = max(4 * limit, _LIMIT_FOR_REASONING)
                was_cut = True
                continue
            found = translation_in_chat(answer.text, text, direction[1])
            if answer.is_refused or self._is_refusal(found, text, direction):
                found = _REFUSED
            if isinstance(found, str):
                if was_cut:
                    self._least_limit = _LIMIT_FOR_REASONING
                break
            draw += 1
        return found

    def _is_refusal(self, reply: str | Failure, text: str, direction: Direction) -> bool:
        """Say whether a reply is a refusal, and not the translation of a text that sounds like one.

        "I cannot help with that" translates "Dabei kann ich nicht helfen" if translating it back
        gives that text again.
        """
        if isinstance(reply, Failure) or reply == text or not sounds_like_refusal(reply):
            return False
        source, target = direction
        if any_language(target) != ENGLISH:
            return not sounds_like_refusal(text)
        from sacrebleu import sentence_chrf

        limit = max(_token_limit(reply), self._least_limit)
        answer = self._client.complete(self._body(reply, (target, source), Decoding(), limit))
        back = "" if isinstance(answer, ErrorReply) else answer.text.rpartition("</think>")[2]
        return bool(sentence_chrf(back.lower(), [text.lower()]).score < _SAME_MEANING)

    def _require_known_fields(self, error: ErrorReply, body: dict[str, Any], text: str) -> None:
        """Stop at once if the server rejects a field that pivotlab puts into every request."""
        if self._has_answered or error.status not in (400, 422) or _TOO_LONG.search(error.message):
            return
        named = [
            name
            for name in _OWN_FIELDS
            if name in body and name in error.message and name not in text
        ]
        if named:
            removed = ", ".join(f"{name}: null" for name in named)
            raise PivotlabError(
                f"The server rejects {' and '.join(named)} ({error.message}). "
                f"To send none, add this to {self.name}: `options: {{{removed}}}`"
            )

    @property
    def _key(self) -> str:
        return os.environ.get(self._settings.key_variable or "", "").strip()

    @cached_property
    def _client(self) -> Client:
        settings = self._settings
        path = "chat/completions" if settings.api == "chat" else "completions"
        url = f"{settings.server.rstrip('/')}/{path}"
        return Client(url, self._key, settings.timeout, settings.retries, settings.finish_reasons)

    def _body(
        self, text: str, direction: Direction, decoding: Decoding, limit: int, draw: int = 0
    ) -> dict[str, Any]:
        """Build a request for at most `limit` tokens. Each further `draw` gives another reply."""
        settings = self._settings

        def filled(value: Any) -> Any:
            if isinstance(value, dict):
                return {key: filled(item) for key, item in value.items()}
            if isinstance(value, list):
                return list(map(filled, value))
            if isinstance(value, str):
                return settings.fill(value, *direction).replace(TEXT, text)
            return value

        body: dict[str, Any] = {"model": settings.model, "temperature": 0, "max_tokens": limit}
        if decoding.top_p is not None:
            body |= {"temperature": 1, "top_p": decoding.top_p, "seed": decoding.seed + 1000 * draw}
        elif draw:  # greedy decoding would give the same reply again
            body["temperature"] = 0.5
        if settings.api == "chat":
            body["messages"] = []
            if settings.system:
                body["messages"].append({"role": "system", "content": settings.system})
            body["messages"].append({"role": "user", "content": settings.prompt})
        else:
            body["prompt"] = settings.prompt
        body = filled(body | settings.options)
        return {name: value for name, value in body.items() if value is not None}


def _token_limit(text: str) -> int:
    """Return a number of tokens that is ample for a text's translation."""
    return min(2048, 64 + 4 * len(text.encode()))
