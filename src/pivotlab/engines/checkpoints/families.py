"""How each family of models tokenises text, and where it expects its language tags."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import read_json
from pivotlab.core.languages import ENGLISH, LANGUAGES, SERBIAN, Tag, parse_tag
from pivotlab.core.manifests import MANIFEST
from pivotlab.core.varieties import any_language, bcp47, language_tag, without_region
from pivotlab.engines.model.architecture import UNK
from pivotlab.engines.model.conventions import detokenise, in_study_script, normalise, tokenise
from pivotlab.engines.model.layout import MODEL
from pivotlab.engines.model.mbart50 import mbart50_tags
from pivotlab.engines.model.shortlist import read_shortlists
from pivotlab.engines.model.vocabulary import Vocabulary
from pivotlab.runtime.checkpoints import load_tokenizer
from pivotlab.runtime.console import log

Ids = tuple[int, ...]

# The config.json key of `<sep>`'s id. No tokenizer knows that id, so no text can encode to it.
SEPARATOR = "separator_token_id"
_MADLAD_SCRIPTS = {"crh": "crh_Cyrl", "mni": "mni_Mtei"}  # where they are not FLORES-200's
_OPUS_CODES = {"pob": "pt_BR"}  # OPUS has this code of its own, which is in no standard


class Tags:
    """Finds a language among a model's tag tokens, however the model spells its code.

    `tokens` maps each code to its token. `serbian` is the script of the model's plain `sr`.
    """

    def __init__(self, tokens: Mapping[str, str], serbian: str = "Cyrl") -> None:
        # Of two codes for one language, such as `cmn` and `cmn_Hans`, the longer is the more exact.
        self._tokens = {language_tag(code): tokens[code] for code in sorted(tokens, key=len)}
        with_script = str(Tag(SERBIAN, serbian))
        token = self._tokens.get(with_script) or self._tokens.get(SERBIAN)
        if token:
            self._tokens.setdefault(SERBIAN, token)
            self._tokens.setdefault(with_script, token)
        self._languages = set(map(_language, self._tokens))

    def find(self, language: str) -> str:
        """Return the token for a language and its script, with its region if possible, or ""."""
        tag = parse_tag(language)
        if not tag:
            return self._tokens.get(language, "")
        return self._tokens.get(str(tag)) or self._tokens.get(str(tag._replace(region="")), "")

    def has_language(self, language: str) -> bool:
        """Say whether a token names the language in any script."""
        return _language(language_tag(language)) in self._languages


def _language(tag: str) -> str:
    return tag.partition("_")[0]


def _is_group(code: str) -> bool:
    """Say whether OPUS-MT's name for a model's side, such as `gmw` or `ROMANCE`, is a group."""
    return code.isupper() or code in _collections()


@cache
def _collections() -> set[str]:
    from langcodes.registry_parser import parse_registry

    scopes = ("collection", "special")
    return {entry["Subtag"] for entry in parse_registry() if entry.get("Scope") in scopes}


class Family(ABC):
    """Turns text into a model's input, and its output into text."""

    unknown: int  # the id of <unk>
    adapts = True  # whether pivotlab can fine-tune it

    def __init__(self, config: dict[str, Any]) -> None:
        self.end: int = config["eos_token_id"]
        self.positions: int = config.get("max_position_embeddings", 512)
        self.separator: int | None = config.get(SEPARATOR)

    @abstractmethod
    def serves(self, source: str, target: str) -> bool: ...

    @abstractmethod
    def encode(self, text: str, language: str) -> Ids:
        """Encode plain text as subword ids. No text becomes a language tag or special symbol."""

    @abstractmethod
    def frame(self, pieces: Ids, source: str, target: str) -> tuple[Ids, Ids]:
        """Return the encoder's input, with its tags or prompt, and the decoder's forced prefix."""

    @abstractmethod
    def decode(self, ids: Ids, language: str) -> str: ...

    def shortlist(self, target: str) -> str:
        """Return the name of the model's shortlist for a target language, or "" if it has none."""
        return ""

    def read(self, text: str, language: str) -> Ids:
        """Encode a text after collapsing each run of white space to one space."""
        return self.encode(" ".join(text.split()), language)

    def write(self, ids: Ids, language: str) -> str:
        """Decode ids to one line of text, dropping any `<sep>`."""
        plain = tuple(index for index in ids if index != self.separator)
        return " ".join(self.decode(plain, language).split())


class Ec40(Family):
    """Models that pivotlab trained or imported. Each manifest names its Moses tokenisation."""

    unknown = UNK

    def __init__(self, config: dict[str, Any], folder: Path) -> None:
        super().__init__(config)
        self.vocabulary = Vocabulary.read(folder)
        self.convention = MODEL.read(folder)["convention"]
        self._codes = Tags({code: code for code in self.vocabulary.tags}, serbian="Latn")
        self._shortlists = cache(lambda: set(read_shortlists(folder)))

    def serves(self, source: str, target: str) -> bool:
        return bool(self._codes.find(any_language(source)) and self._codes.find(target))

    def encode(self, text: str, language: str) -> Ids:
        language = any_language(language)  # Serbian is read in either script
        tokens = tokenise(in_study_script(text, language), language, self.convention)
        return tuple(self.vocabulary.encode([tokens])[0])

    def frame(self, pieces: Ids, source: str, target: str) -> tuple[Ids, Ids]:
        codes = self._codes.find(any_language(source)), self._codes.find(target)
        framed, prefix = self.vocabulary.frame(pieces, *codes)
        return tuple(framed), tuple(prefix)

    def shortlist(self, target: str) -> str:
        code = self._codes.find(target)
        return code if code in self._shortlists() else ""

    def decode(self, ids: Ids, language: str) -> str:
        return detokenise(self.vocabulary.decode(ids), any_language(language), self.convention)


class _Pretrained(Family):
    def __init__(self, config: dict[str, Any], tokenizer: Any) -> None:
        super().__init__(config)
        self.tokenizer = tokenizer
        self.unknown = tokenizer.unk_token_id
        self.special = set(tokenizer.all_special_ids)

    def encode(self, text: str, language: str) -> Ids:
        tokens = self.tokenizer.tokenize(text, split_special_tokens=True, verbose=False)
        ids = []
        for token, index in zip(tokens, self.tokenizer.convert_tokens_to_ids(tokens), strict=True):
            # A unigram model matches a literal `</s>` as one subword, so spell it out instead.
            if index in self.special and index != self.unknown:
                ids += self.tokenizer.convert_tokens_to_ids(list(token))
            else:
                ids.append(index)
        return tuple(ids)

    def decode(self, ids: Ids, language: str) -> str:
        plain = [index for index in ids if index not in self.special]
        return str(self.tokenizer.decode(plain, clean_up_tokenization_spaces=False))


class _Tagged(_Pretrained):
    """Models whose input starts with the source language's tag, and output with the target's."""

    @abstractmethod
    def tag(self, language: str) -> str:
        """Return the token for a language, or "" if the model has none."""

    def _tag_id(self, language: str) -> int:
        return int(self.tokenizer.convert_tokens_to_ids(self.tag(language)))

    def serves(self, source: str, target: str) -> bool:
        return self._has_tag(source) and self._has_tag(target)

    def _has_tag(self, language: str) -> bool:
        return bool(self.tag(language)) and self._tag_id(language) != self.unknown

    def frame(self, pieces: Ids, source: str, target: str) -> tuple[Ids, Ids]:
        return (self._tag_id(source), *pieces, self.end), (self._tag_id(target),)


class Nllb(_Tagged):
    def tag(self, language: str) -> str:
        if row := LANGUAGES.get(without_region(language)):
            # NLLB's tag for Santali names the Bengali script, though it writes Ol Chiki.
            return "sat_Beng" if row.flores == "sat_Olck" else row.flores
        return bcp47(language).replace("-", "_")  # one that a fine-tuned model may have added

    def encode(self, text: str, language: str) -> Ids:
        # NLLB's vocabulary has no curly quotation marks: its training text was normalised.
        return super().encode(normalise(text, any_language(language)), language)


class M2m100(_Tagged):
    def __init__(self, config: dict[str, Any], tokenizer: Any) -> None:
        super().__init__(config, tokenizer)
        self.special |= set(tokenizer.lang_token_to_id.values())
        self._tags = Tags(tokenizer.lang_code_to_token)

    def tag(self, language: str) -> str:
        return self._tags.find(language) or f"__{language}__"


class Mbart50(_Tagged):
    def __init__(self, config: dict[str, Any], tokenizer: Any) -> None:
        super().__init__(config, tokenizer)
        self._tags = Tags(mbart50_tags(tokenizer))

    def tag(self, language: str) -> str:
        return self._tags.find(language)


class PromptedT5(_Pretrained):
    """T5 and Flan-T5, which are prompted to translate between English and a few languages."""

    def serves(self, source: str, target: str) -> bool:
        pair = without_region(source), without_region(target)
        if pair == (ENGLISH, "es"):
            log.warning("T5's vocabulary lacks ñ and ¿, so its Spanish is misspelt")
        return ENGLISH in pair and set(pair) <= {ENGLISH, "de", "fr", "ro", "es"}

    def frame(self, pieces: Ids, source: str, target: str) -> tuple[Ids, Ids]:
        source_name = LANGUAGES[without_region(source)].name
        target_name = LANGUAGES[without_region(target)].name
        prompt = self.encode(f"translate {source_name} to {target_name}:", ENGLISH)
        return (*prompt, *pieces, self.end), ()


class Madlad(_Pretrained):
    """MADLAD-400, a T5 whose input starts with the target's tag, such as `<2de>`."""

    def __init__(self, config: dict[str, Any], tokenizer: Any) -> None:
        super().__init__(config, tokenizer)
        tags = {}
        for token, index in tokenizer.get_vocab().items():
            if not re.fullmatch(r"<2\w*>", token):
                continue
            self.special.add(index)
            code = token[2:-1]
            if re.fullmatch(r"[a-z]{2,3}(_[A-Z]\w+)?", code):  # other tags name no language
                tags[_MADLAD_SCRIPTS.get(code, code)] = token
        self._tags = Tags(tags)

    def serves(self, source: str, target: str) -> bool:
        return self._tags.has_language(source) and bool(self._tags.find(target))

    def frame(self, pieces: Ids, source: str, target: str) -> tuple[Ids, Ids]:
        tag = self.tokenizer.encode(self._tags.find(target), add_special_tokens=False)
        return (*tag, *pieces, self.end), ()


def _opus_tags(tokens: dict[str, str]) -> Tags:
    return Tags({_OPUS_CODES.get(code, code): token for code, token in tokens.items()})


class Marian(_Pretrained):
    """OPUS-MT. A model with several target languages takes a tag such as `>>deu<<` first."""

    adapts = False  # `<sep>` would follow the padding, which CTranslate2 needs as the last token

    def __init__(self, config: dict[str, Any], tokenizer: Any) -> None:
        super().__init__(config, tokenizer)
        if tokenizer.separate_vocabs:
            raise PivotlabError("Marian models with separate vocabularies are not supported")
        tags = tokenizer.supported_language_codes
        self.special |= set(tokenizer.convert_tokens_to_ids(tags))
        self._tags = _opus_tags({tag[2:-2]: tag for tag in tags})
        sources = (tokenizer.source_lang or "mul").split("+")
        targets = (tokenizer.target_lang or "mul").split("+")
        self._takes_any_source = any(map(_is_group, sources))
        self._sources = _opus_tags({code: code for code in sources})
        self._only_target = _opus_tags({targets[0]: targets[0]} if len(targets) == 1 else {})

    def serves(self, source: str, target: str) -> bool:
        """Take any source if the model names only a group of languages, such as `gmw`."""
        reads = self._takes_any_source or self._sources.has_language(source)
        return reads and bool(self._tags.find(target) or self._only_target.find(target))

    def encode(self, text: str, language: str) -> Ids:
        pieces = self.tokenizer.spm_source.encode(text, out_type=str)  # reads no tag into the text
        return tuple(self.tokenizer.convert_tokens_to_ids(pieces))

    def frame(self, pieces: Ids, source: str, target: str) -> tuple[Ids, Ids]:
        tag = self._tags.find(target)
        if not tag:
            return (*pieces, self.end), ()
        return (self.tokenizer.convert_tokens_to_ids(tag), *pieces, self.end), ()


def _t5(config: dict[str, Any], tokenizer: Any) -> Family:
    has_tags = tokenizer.convert_tokens_to_ids("<2en>") not in (None, tokenizer.unk_token_id)
    return Madlad(config, tokenizer) if has_tags else PromptedT5(config, tokenizer)


# Each tokenizer class name maps to a family's display name and class. Add new families here.
FAMILIES: dict[str, tuple[str, Callable[[dict[str, Any], Any], Family]]] = {
    "NllbTokenizer": ("NLLB", Nllb),
    "MarianTokenizer": ("OPUS-MT", Marian),
    "M2M100Tokenizer": ("M2M-100", M2m100),
    "MBart50Tokenizer": ("mBART50", Mbart50),
    "T5Tokenizer": ("MADLAD-400, T5", _t5),
}


def open_family(folder: Path, name: str) -> Family:
    config = read_json(folder / "config.json")
    if (folder / MANIFEST).exists():
        return Ec40(config, folder)
    tokenizer = load_tokenizer(folder, name)
    kind = type(tokenizer).__name__
    if kind not in FAMILIES:
        *others, last = (label for label, _ in FAMILIES.values())
        raise PivotlabError(f"{name} is not a pivotlab, {', '.join(others)} or {last} model")
    _, family = FAMILIES[kind]
    return family(config, tokenizer)
