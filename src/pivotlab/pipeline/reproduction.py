"""The section `reproduce`, which says what is set beside the papers' published figures."""

from typing import Literal

from pivotlab.core.settings import Section, require_distinct


class ReproduceSettings(Section):
    accuracy: bool = False  # the profile's accuracies, beside those of Artetxe et al.
    nllb: tuple[Literal["3.3B", "54B"], ...] = ()  # models whose scores test Tan and Monz's claims

    def __post_init__(self) -> None:
        if self.nllb:
            require_distinct("nllb", self.nllb)
