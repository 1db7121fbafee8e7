"""An engine that calls a Python function."""

from collections.abc import Sequence

from pivotlab.core.errors import PivotlabError
from pivotlab.core.varieties import bcp47, without_region
from pivotlab.engines.decoding import Decoding, TranslateFunction
from pivotlab.engines.external.requesting import RequestingEngine, RequestSettings
from pivotlab.engines.jobs import Direction


class Function(RequestingEngine):
    """Calls `function(texts, source, target)`, with languages such as `de` or `zh-Hant`."""

    batch = 256

    def __init__(self, function: TranslateFunction) -> None:
        name = getattr(function, "__name__", type(function).__name__)
        super().__init__(name.strip("<>"), RequestSettings())
        self._function = function

    def fingerprint(self, direction: Direction, decoding: Decoding) -> None:
        """Return None: nothing shows whether a function still does what it did in another run."""

    def request(self, texts: list[str], direction: Direction, decoding: Decoding) -> Sequence[str]:
        source, target = (bcp47(without_region(language)) for language in direction)
        found = self._function(list(texts), source, target)
        translations = [] if found is None or isinstance(found, str) else list(found)
        are_strings = all(isinstance(text, str) for text in translations)
        if len(translations) != len(texts) or not are_strings:
            raise PivotlabError(
                f"The function {self.name} was given {len(texts)} texts, and must return a list "
                "of as many strings"
            )
        return translations
