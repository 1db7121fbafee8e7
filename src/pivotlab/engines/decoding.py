"""How an engine is named, and the settings with which it translates."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Literal

from pivotlab.core.settings import Count, Must, Positive, Section, Whole, validate

DEFAULT_ENGINE = "facebook/nllb-200-distilled-600M"  # the command line's default

TranslateFunction = Callable[[list[str], str, str], Sequence[str]]  # texts, source, target
EngineName = str | Path | TranslateFunction  # a hub id, a model folder, an engine file, a function


def engine_list(given: EngineName | Sequence[EngineName] | None) -> list[EngineName]:
    """Return the engines that an argument names, whether that is none, one or several."""
    if given is None or given == "":
        return []
    if isinstance(given, str | Path) or callable(given):
        return [given]
    return list(given)


class Runtime(Section):
    """The inference back end, its numeric precision and its batch size."""

    backend: Literal["ctranslate2", "transformers"] = "ctranslate2"
    precision: Literal["float32", "bfloat16", "float16", "int8"] = "float32"
    batch_tokens: Count = 4096  # batch size: source tokens times the beam size

    def __post_init__(self) -> None:
        if self.backend == "transformers" and self.precision == "int8":
            raise ValueError("int8 needs the ctranslate2 back end: use it, or another precision")


class Decoding(Section):
    """The settings of beam search, or of nucleus sampling if `top_p` is set."""

    beam: Count = 1
    length_penalty: float = 1.0
    top_p: Annotated[float, Must(gt=0, le=1)] | None = None
    # Sampling draws from this many likeliest subwords. CTranslate2's limit on a GPU is 8,192.
    top_k: Annotated[int, Must(strict=True, ge=2, le=8192)] = 1024
    seed: Whole = 1  # used only for sampling
    no_repeat_ngram: Whole = 0  # forbid repeated n-grams of this many subwords; 0 allows all
    max_length_ratio: Positive = 3.0  # limits the output length, in subwords per source subword
    shortlist: bool = False  # write only the target language's and the source text's subwords
    # How lines are split into sentences: `punctuation`, `rules` for spaCy's sentencizer, or the
    # name of a spaCy pipeline. With None, each line is translated whole.
    splitter: str | None = "punctuation"
    protect: bool = False  # keep tags, addresses and the like, and what gets no translation

    def __post_init__(self) -> None:
        if self.top_p is not None and self.beam > 1:
            raise ValueError("set either top_p, for sampling, or a beam above 1")


def from_options(
    backend: str, precision: str, beam: int, split: bool, protect: bool, shortlist: bool = False
) -> tuple[Runtime, Decoding]:
    """Check the options of `translate` and `evaluate`, and return them as settings."""
    runtime = {"backend": backend, "precision": precision, "batch_tokens": 8192}
    decoding = {
        "beam": beam,
        "splitter": "punctuation" if split else None,
        "protect": protect,
        "shortlist": shortlist,
    }
    return validate(Runtime, runtime, ""), validate(Decoding, decoding, "")
