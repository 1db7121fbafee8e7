"""Finding a language among a model's own tags, however the model spells them."""

from collections.abc import Mapping
from functools import cache

from pivotlab.core.languages import SERBIAN, Tag, parse_tag
from pivotlab.core.varieties import language_tag


class Tags:
    """A model's tokens by the codes in them. `serbian` is the script that its plain `sr` writes."""

    def __init__(self, tokens: Mapping[str, str], serbian: str = "Cyrl") -> None:
        # Of two codes for one language, such as `cmn` and `cmn_Hans`, the longer is the more exact.
        self._tokens = {language_tag(code): tokens[code] for code in sorted(tokens, key=len)}
        plain, exact = SERBIAN, str(Tag(SERBIAN, serbian))
        if token := self._tokens.get(exact) or self._tokens.get(plain):
            self._tokens = {plain: token, exact: token} | self._tokens
        self._languages = set(map(_language, self._tokens))

    def find(self, language: str) -> str:
        """Return the token for a language and its script, with its region if possible, or ""."""
        tag = parse_tag(language)
        candidates = [tag, tag._replace(region="")] if tag else [language]
        return next(filter(None, (self._tokens.get(str(x)) for x in candidates)), "")

    def has_language(self, language: str) -> bool:
        """Say whether a token names the language in any script."""
        return _language(language_tag(language)) in self._languages


def _language(tag: str) -> str:
    return tag.partition("_")[0]


def is_group(code: str) -> bool:
    """Say whether OPUS-MT's name for a model's side, such as `gmw` or `ROMANCE`, is a group."""
    return code.isupper() or code in _collections()


@cache
def _collections() -> set[str]:
    from langcodes.registry_parser import parse_registry

    return {x["Subtag"] for x in parse_registry() if x.get("Scope") in ("collection", "special")}
