"""A language model behind an OpenAI-compatible server as an engine."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import field
from functools import cached_property
from typing import Annotated, Any, Literal

from pivotlab.core.errors import PivotlabError
from pivotlab.core.settings import Count, Must, Positive, Whole
from pivotlab.engines.decoding import Decoding
from pivotlab.engines.external.replies import checked
from pivotlab.engines.external.requesting import Failure, RequestingEngine, RequestSettings
from pivotlab.engines.files import EngineFile
from pivotlab.engines.jobs import Direction

TEXT = "{text}"
PROMPT = (
    "Translate the following text from {source_name} into {target_name}. "
    "Reply with the translation alone.\n\n{text}"
)
_ATTEMPTS = 3  # for a reply that is no translation
_REJECTED = (400, 413, 422)  # statuses that may be about one text, such as one too long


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

    def require(self, directions: Iterable[Direction], sampling: bool = False) -> None:
        super().require(directions, sampling)
        if (variable := self._settings.key_variable) and not self._key:
            raise PivotlabError(f"{self.name} needs a key in the environment variable {variable}")

    def fingerprint(self, direction: Direction, decoding: Decoding) -> object:
        return [self._settings.server, self._body(TEXT, direction, decoding, attempt=0)]

    def request(
        self, texts: list[str], direction: Direction, decoding: Decoding
    ) -> Sequence[str | Failure]:
        (text,) = texts
        for attempt in range(_ATTEMPTS):
            reply = self._post(self._body(text, direction, decoding, attempt))
            if isinstance(reply, str):
                reply = checked(reply, text, direction[1])
            if isinstance(reply, str):
                break
        return [reply]

    @property
    def _key(self) -> str:
        return os.environ.get(self._settings.key_variable or "", "").strip()

    @cached_property
    def _client(self) -> Any:
        import openai

        # Without these, the client would send the OPENAI_* variables to whatever server this is.
        unsent: Any = dict.fromkeys(("OpenAI-Organization", "OpenAI-Project"), openai.omit)
        return openai.OpenAI(
            base_url=self._settings.server,
            api_key=self._key or "none",
            default_headers=unsent,
            timeout=self._settings.timeout,
            max_retries=self._settings.retries,
        )

    def _body(
        self, text: str, direction: Direction, decoding: Decoding, attempt: int
    ) -> dict[str, Any]:
        settings = self._settings

        def filled(value: Any) -> Any:
            if isinstance(value, dict):
                return {key: filled(item) for key, item in value.items()}
            if isinstance(value, list):
                return list(map(filled, value))
            is_text = isinstance(value, str)
            return settings.fill(value, *direction).replace(TEXT, text) if is_text else value

        body: dict[str, Any] = {"model": settings.model, "temperature": 0}
        body["max_tokens"] = min(2048, 64 + 4 * len(text.encode()))
        if decoding.top_p is not None:
            body |= {
                "temperature": 1,
                "top_p": decoding.top_p,
                "seed": decoding.seed + 1000 * attempt,
            }
        elif attempt:  # greedy decoding would give the same reply again
            body |= {"temperature": 0.5, "seed": attempt}
        if settings.api == "chat":
            turns = {"system": settings.system, "user": settings.prompt}
            body["messages"] = [{"role": x, "content": y} for x, y in turns.items() if y]
        else:
            body["prompt"] = settings.prompt
        return {x: y for x, y in filled(body | settings.options).items() if y is not None}

    def _post(self, body: dict[str, Any]) -> str | Failure:
        """Send one request. The client retries it, as long as any Retry-After header says."""
        import openai

        is_chat = self._settings.api == "chat"
        try:
            path = "/chat/completions" if is_chat else "/completions"
            (choice, *_) = self._client.post(path, body=body, cast_to=object)["choices"]
            message = choice["message"] if is_chat else {"content": choice["text"]}
            reply, ending = message.get("content") or "", choice.get("finish_reason")
        except openai.APIError as error:
            said = " ".join(str(error).replace(self._key or "\0", "[the key]").split())[:300]
            if getattr(error, "status_code", None) in _REJECTED:
                return Failure(f"was an error: {said}")
            raise PivotlabError(
                f"{self.name}: a request to {self._settings.server} failed ({said}). "
                "Finished translations are kept for the next run"
            ) from None
        except (ValueError, LookupError, TypeError, AttributeError):
            return Failure("was malformed")
        if message.get("refusal") or ending == "content_filter":
            return Failure("was a refusal")
        if ending == "length":
            return Failure("was cut off at max_tokens")
        return reply if isinstance(reply, str) else Failure("was malformed")
