"""py3langid's language identifier, which needs no download. Each process loads it once."""

from functools import cache
from typing import Any


@cache
def langid(probabilities: bool) -> Any:
    """Return the identifier. It ranks by probabilities, or else by unnormalised log-likelihoods."""
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=probabilities)
