"""The exceptions that are shown to users as a message, without a traceback."""

from collections.abc import Sequence


class PivotlabError(Exception):
    """A mistake in the input or the settings. Its message names the cause."""


class UntranslatedError(PivotlabError):
    """Some texts got no translation. It is raised after all the others are done and written.

    From `Translator.translate`, `texts` is the whole result, and `indices` are the places in it
    where a sentence still stands in the source language.
    """

    def __init__(
        self, message: str, texts: Sequence[str] = (), indices: Sequence[int] = ()
    ) -> None:
        super().__init__(message)
        self.texts = list(texts)
        self.indices = list(indices)
