"""How each family of models tokenises text, and where it expects its language tags."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import read_json
from pivotlab.core.languages import ENGLISH, LANGUAGES
from pivotlab.core.manifests import MANIFEST
from pivotlab.corpus.conventions import detokenise, in_study_script, normalise, tokenise
from pivotlab.mt.model.architecture import UNK
from pivotlab.mt.model.layout import MODEL
from pivotlab.mt.model.mbart50 import mbart50_tags
from pivotlab.mt.model.vocabulary import Vocabulary
from pivotlab.runtime.checkpoints import load_tokenizer
from pivotlab.runtime.console import log

Ids = tuple[int, ...]

# The config.json key of `<sep>`'s id. No tokenizer knows that id, so no text can encode to it.
SEPARATOR = "separator_token_id"


class Family(ABC):
    unknown: int  # the id of <unk>

    def __init__(self, config: dict[str, Any]) -> None:
        self.end: int = config["eos_token_id"]
        self.positions: int = config.get("max_position_embeddings", 512)
        self.separator: int | None = config.get(SEPARATOR)

    @abstractmethod
    def knows(self, language: str) -> bool: ...

    def serves(self, source: str, target: str) -> bool:
        return self.knows(source) and self.knows(target)

    @abstractmethod
    def encode(self, text: str, language: str) -> Ids:
        """Encode plain text as subword ids. No text becomes a language tag or special symbol."""

    @abstractmethod
    def frame(self, pieces: Ids, source: str, target: str) -> tuple[Ids, Ids]:
        """Return the encoder's input, with its tags or prompt, and the decoder's forced prefix."""

    @abstractmethod
    def decode(self, ids: Ids, language: str) -> str: ...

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
        self.vocabulary, self.convention = Vocabulary.read(folder), MODEL.read(folder)["convention"]

    def knows(self, language: str) -> bool:
        return language in self.vocabulary.tags

    def encode(self, text: str, language: str) -> Ids:
        tokens = tokenise(in_study_script(text, language), language, self.convention)
        return tuple(self.vocabulary.encode([tokens])[0])

    def frame(self, pieces: Ids, source: str, target: str) -> tuple[Ids, Ids]:
        framed, prefix = self.vocabulary.frame(pieces, source, target)
        return tuple(framed), tuple(prefix)

    def decode(self, ids: Ids, language: str) -> str:
        return detokenise(self.vocabulary.decode(ids), language, self.convention)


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
    def tag(self, language: str) -> str: ...

    def _tag_id(self, language: str) -> int:
        return int(self.tokenizer.convert_tokens_to_ids(self.tag(language)))

    def knows(self, language: str) -> bool:
        return self._tag_id(language) != self.unknown

    def frame(self, pieces: Ids, source: str, target: str) -> tuple[Ids, Ids]:
        return (self._tag_id(source), *pieces, self.end), (self._tag_id(target),)


class Nllb(_Tagged):
    def tag(self, language: str) -> str:
        return LANGUAGES[language].flores if language in LANGUAGES else self._spelt(language)

    @staticmethod
    def _spelt(language: str) -> str:
        """Restore the case of an NLLB tag, such as `swh_Latn`, that names an unlisted language."""
        code, _, script = language.partition("_")
        return f"{code}_{script.title()}"

    def encode(self, text: str, language: str) -> Ids:
        # NLLB's vocabulary has no curly quotation marks: its training text was normalised.
        return super().encode(normalise(text, language), language)


class M2m100(_Tagged):
    def __init__(self, config: dict[str, Any], tokenizer: Any) -> None:
        super().__init__(config, tokenizer)
        self.special |= set(tokenizer.lang_token_to_id.values())

    def tag(self, language: str) -> str:
        return f"__{language}__"


class Mbart50(_Tagged):
    def tag(self, language: str) -> str:
        return mbart50_tags(self.tokenizer).get(language, self.tokenizer.unk_token)


class PromptedT5(_Pretrained):
    """T5 and Flan-T5, which are prompted to translate between English and a few languages."""

    def knows(self, language: str) -> bool:
        return language in (ENGLISH, "de", "fr", "ro", "es")

    def serves(self, source: str, target: str) -> bool:
        if (source, target) == (ENGLISH, "es"):
            log.warning("T5's vocabulary lacks ñ and ¿, so its Spanish is misspelt")
        return super().serves(source, target) and ENGLISH in (source, target)

    def frame(self, pieces: Ids, source: str, target: str) -> tuple[Ids, Ids]:
        prompt = f"translate {LANGUAGES[source].name} to {LANGUAGES[target].name}:"
        return (*self.encode(prompt, ENGLISH), *pieces, self.end), ()


# Each tokenizer class name maps to a family's display name and class. Add new families here.
FAMILIES: dict[str, tuple[str, type[_Pretrained]]] = {
    "NllbTokenizer": ("NLLB", Nllb),
    "M2M100Tokenizer": ("M2M-100", M2m100),
    "MBart50Tokenizer": ("mBART50", Mbart50),
    "T5Tokenizer": ("T5", PromptedT5),
}


def open_family(folder: Path, name: str) -> Family:
    config = read_json(folder / "config.json")
    if (folder / MANIFEST).exists():
        return Ec40(config, folder)
    tokenizer = load_tokenizer(folder, name)
    if (kind := type(tokenizer).__name__) in FAMILIES:
        return FAMILIES[kind][1](config, tokenizer)
    *others, last = (label for label, _ in FAMILIES.values())
    raise PivotlabError(f"{name} is not a pivotlab, {', '.join(others)} or {last} model")
