"""Digests of the user's additions that a profile uses, on which the stages depend.

The stage `check` runs after every edit of the user's files and writes these. A stage that uses
none of the additions finds its digest unchanged, and does not run again.
"""

from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pivotlab.classification.strategies import STRATEGIES, with_members
from pivotlab.core.files import write_json
from pivotlab.runtime.additions import LOADED_FILES, additions_to, loaded_digests
from pivotlab.translation.scoring.metrics.registry import METRICS
from pivotlab.translation.train.own_loss import LOSSES

if TYPE_CHECKING:  # a profile with one study does not wait for the other's imports
    from pivotlab.classification.data.benchmarks.settings import Tasks
    from pivotlab.translation.remedies.registry import RemedySettings
    from pivotlab.translation.trainers import TrainSettings


def record_additions(
    train: "TrainSettings | None",
    remedies: "RemedySettings | None",
    tasks: "Tasks | None",
    out: Path,
) -> None:
    write_json(out / LOADED_FILES, loaded_digests())
    write_json(out / "loss.json", _digests(LOSSES, [train.data.loss] if train else []))
    write_json(out / "metrics.json", _digests(METRICS, METRICS))

    # A remedy may train with a loss from any of the files.
    has_own_remedy = remedies and remedies.runs_own
    write_json(out / "remedies.json", loaded_digests() if has_own_remedy else {})

    # A strategy is only data, so nothing else in its file matters.
    used = with_members(name for task in (tasks or {}).values() for name in task.methods or ())
    own = {name: asdict(STRATEGIES[name]) for name in additions_to(STRATEGIES) if name in used}
    write_json(out / "strategies.json", own)


def _digests(registry: dict[str, Any], used: Iterable[str]) -> dict[str, dict[str, str]]:
    own = additions_to(registry)
    return {name: own[name].code.digests() for name in used if name in own}
