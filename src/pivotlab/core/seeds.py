"""Where each training seed's files go, for models that are trained with several seeds.

The first seed's files lie directly in a stage's output. Every further seed has a subfolder there,
such as `seed=2/`, with the same layout.
"""

from collections.abc import Mapping, Sequence
from typing import Any

Seed = int | None  # None for what pivotlab did not train, or trained before it recorded the seed


def seed_subfolders(seeds: Sequence[Seed]) -> dict[Seed, str]:
    """Return each seed's subfolder. That of the first is "", which adds nothing to a path."""
    first, *further = seeds
    return {first: "", **{seed: f"seed={seed}" for seed in further}}


def stored_seeds(manifest: Mapping[str, Any]) -> dict[Seed, str]:
    """Return the seeds that a stage's output holds, given its manifest, each with its subfolder."""
    return seed_subfolders(manifest.get("seeds", [None]))


def covers_engine(engine: Mapping[str, Any], settings: Mapping[str, Any]) -> bool:
    """Say whether the classifiers' seeds also vary the training of their translation engine.

    They do if there are several, and the engine has as many. The arguments are the manifest of the
    translated tasks and the profile's settings, as a report records them.
    """
    finetune = settings.get("finetune") or {}
    classifiers = {*finetune.get("seeds", ()), *finetune.get("gap_seeds", ())}
    return 1 < len(classifiers) <= len(stored_seeds(engine))
