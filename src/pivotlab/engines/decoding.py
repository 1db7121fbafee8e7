"""The settings of the translation engine."""

from typing import Annotated, Literal

from pivotlab.core.settings import Count, Must, Positive, Section, Whole, validate

DEFAULT_ENGINE = "facebook/nllb-200-distilled-600M"  # of the commands


class Runtime(Section):
    """What computes the translations."""

    backend: Literal["ctranslate2", "transformers"] = "ctranslate2"
    precision: Literal["float32", "bfloat16", "float16", "int8"] = "float32"
    batch_tokens: Count = 4096  # source tokens in a batch, times the beam

    def __post_init__(self) -> None:
        if self.backend == "transformers" and self.precision == "int8":
            raise ValueError("int8 needs the ctranslate2 back end")


class Decoding(Section):
    """Beam search, or nucleus sampling if `top_p` is set."""

    beam: Count = 1
    length_penalty: float = 1.0
    top_p: Annotated[float, Must(gt=0, le=1)] | None = None
    seed: Whole = 1  # of sampling
    no_repeat_ngram: Whole = 0  # forbid the output to repeat a run of this many pieces
    max_length_ratio: Positive = 3.0  # output pieces for each source piece
    splitter: str | None = "rules"  # or a spaCy pipeline; null translates each line whole

    def __post_init__(self) -> None:
        if self.top_p is not None and self.beam > 1:
            raise ValueError("set either top_p, for sampling, or a beam above 1")


def from_options(backend: str, precision: str, beam: int, split: bool) -> tuple[Runtime, Decoding]:
    runtime = validate(Runtime, {"backend": backend, "precision": precision}, "")
    return runtime, validate(Decoding, {"beam": beam, "splitter": "rules" if split else None}, "")
