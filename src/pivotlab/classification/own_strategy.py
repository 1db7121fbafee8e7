"""The strategies that a user adds, by combining the encoders and translations that exist."""

from collections.abc import Collection, Sequence

from pivotlab.classification.data.splits import DOCUMENT, DOMAIN, DRAWS, OFFICIAL, ORIGINAL, VANILLA
from pivotlab.classification.strategies import (
    MONOLINGUAL,
    MULTILINGUAL,
    STRATEGIES,
    Member,
    Strategy,
)
from pivotlab.core.errors import PivotlabError
from pivotlab.runtime.additions import register

_TRAINING_SETS = (OFFICIAL, "beam", "sampled", "beam-back", "sampled-back")
_TEST_SETS = (ORIGINAL, OFFICIAL, VANILLA, DOMAIN, DOCUMENT, *DRAWS)
_GAP_STEPS = ("src-src", "src-tgt", "src-bt", "tgt-tgt", "bt-bt")  # methods of the transfer gap


def add_strategy(
    name: str,
    description: str,
    *,
    encoder: str = MULTILINGUAL,
    train: str | None = None,
    test: str = ORIGINAL,
    members: Sequence[str] = (),
) -> None:
    """Add a classification strategy, which runs for the tasks that list it in `methods`.

    `encoder` is `multilingual` or `english`. `train` is the translation of the training set that
    is added to it, and `test` the translation of the test set. An ensemble gives only `members`,
    the strategies whose probabilities it averages. `description` follows the name in the report.
    """
    if members:
        if (encoder, train, test) != (MULTILINGUAL, None, ORIGINAL):
            raise PivotlabError("An ensemble has members, and no encoder, train or test of its own")
        if isinstance(members, str) or len(set(members)) < max(2, len(members)):
            raise PivotlabError("members must list at least two strategies, and none twice")
        single = [key for key, other in STRATEGIES.items() if not (other.members or other.centred)]
        for member in members:
            _require("members", member, single)
        votes = tuple(Member(member, STRATEGIES[member].test) for member in members)
        strategy = Strategy(description, members=votes, in_pipeline=False)
        is_official = any(STRATEGIES[member].official_splits for member in members)
    else:
        _require("encoder", encoder, (MULTILINGUAL, MONOLINGUAL))
        _require("test", test, _TEST_SETS)
        if train is not None:
            _require("train", train, _TRAINING_SETS)
        strategy = Strategy(description, encoder, train, test, in_pipeline=False)
        is_official = bool(strategy.official_splits)
    if is_official != name.endswith(f"-{OFFICIAL}"):
        raise PivotlabError(
            f"A strategy's name must end in -{OFFICIAL} if, and only if, it uses the benchmark's "
            "own translations. The report keeps those apart from what an engine can reach."
        )
    register("strategy", STRATEGIES, name, strategy, reserved=_GAP_STEPS)


def _require(parameter: str, value: str, known: Collection[str]) -> None:
    if value not in known:
        raise PivotlabError(f"{parameter} cannot be {value!r}; known: {', '.join(known)}")
