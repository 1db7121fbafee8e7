"""The training losses that a user adds, and the choice of one by the settings."""

import json
import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from pivotlab.runtime.additions import additions_to, bound_options, register, require_parameters

Function = TypeVar("Function", bound=Callable[..., Any])

CROSS_ENTROPY = "cross_entropy"  # the built-in loss
LOSSES: dict[str, Callable[..., Any]] = {}  # the user's


def add_loss(function: Function) -> Function:
    """Add a training loss, which the setting `train.data.loss` selects by the function's name.

    The function takes a batch, and then any options. It returns a vector with a loss for each
    target token or sentence. docs/extending.md has an example, and lists what a batch offers.
    """
    require_parameters(function, "a batch")
    register("loss", LOSSES, function.__name__, function, reserved=[CROSS_ENTROPY])
    return function


@dataclass(frozen=True)
class OwnLoss:
    name: str
    function: Callable[..., Any]
    options: dict[str, Any]

    def recorded_options(self) -> dict[str, Any]:
        """Return the options as JSON values, for a model's manifest."""
        return dict(json.loads(json.dumps(self.options, default=_as_json)))

    def fingerprint(self) -> object:
        """Return all that a key of the work cache must hold, with the files that options name."""
        options = self.recorded_options()
        code = additions_to(LOSSES)[self.name].fingerprint()
        return self.name, code, options, list(_named_paths(options))


def chosen_loss(name: str, options: Mapping[str, Mapping[str, Any]]) -> OwnLoss | None:
    """Check the settings `loss` and `loss_options`. Return None for the built-in loss."""
    hint = "A loss of your own needs @add_loss, in a file that the setting `additions` names"
    if name != CROSS_ENTROPY and name not in LOSSES:
        known = ", ".join([CROSS_ENTROPY, *LOSSES])
        raise ValueError(f"there is no loss {name}; known: {known}. {hint}")
    for other, given in options.items():
        if other not in LOSSES:
            raise ValueError(f"loss_options.{other} names no loss of your own. {hint}")
        bound_options(LOSSES[other], given, f"loss_options.{other}")
    if name == CROSS_ENTROPY:
        return None
    bound = bound_options(LOSSES[name], options.get(name, {}), f"loss_options.{name}")
    return OwnLoss(name, LOSSES[name], bound)


def _as_json(value: object) -> object:
    return sorted(value) if isinstance(value, set | frozenset) else str(value)


def _named_paths(value: object) -> Iterator[Path]:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _named_paths(item)
    elif isinstance(value, str) and os.path.exists(value):  # noqa: PTH110 - it may be no path at all
        yield Path(value)
