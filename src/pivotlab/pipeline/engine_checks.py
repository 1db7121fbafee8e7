"""The checks of an engine's settings that both studies make before they start."""

from pathlib import Path

from pivotlab.core.errors import PivotlabError
from pivotlab.core.languages import ENGLISH
from pivotlab.engines.decoding import Decoding
from pivotlab.engines.registry import is_engine_file
from pivotlab.engines.text.sentences import PUNCTUATION, RULES, split_sentences

ENGINES = Path("inputs", "engines")  # for engine files, and the tables and scripts that they name


def require_versioned(name: str) -> None:
    """Refuse an engine file that DVC would not version."""
    if is_engine_file(name) and not Path(name).resolve().is_relative_to(ENGINES.resolve()):
        raise PivotlabError(f"{name} must be under {ENGINES}, where DVC sees it change")


def require_splitter(decoding: Decoding) -> None:
    """Raise an error if the sentence splitter is a spaCy pipeline that is not installed."""
    if decoding.splitter not in (None, PUNCTUATION, RULES):
        split_sentences("", ENGLISH, str(decoding.splitter))
