"""Which encoders a study uses in which role, each pinned to a revision before any training."""

from dataclasses import field
from functools import cache
from pathlib import Path
from typing import Any

from pivotlab.classification.learners.encoders import find_encoder
from pivotlab.classification.learners.stand_ins import ARCHITECTURES, SUFFIX, stand_in
from pivotlab.classification.plan import COMPARED, GAP, GAP_MONOLINGUAL, RIVAL, TRAINED
from pivotlab.core.errors import PivotlabError
from pivotlab.core.manifests import Format
from pivotlab.core.settings import Section
from pivotlab.runtime.checkpoints import (
    Checkpoint,
    UnavailableError,
    fetch_weights,
    find_checkpoint,
)
from pivotlab.runtime.console import log

ENCODERS = Format("encoders", 1)
DEFAULT_MODEL = "default"  # the value of `model` that selects the encoder in `encoders.english`

Roles = dict[str, list[Checkpoint]]  # the encoders in each role
PinnedRoles = dict[str, list[dict[str, Any]]]  # the same as names and revisions, for a manifest


class MatchedEncoders(Section):
    """The transfer gap's two encoders, which should differ in little but their languages."""

    multilingual: str
    monolingual: str


class EncoderSettings(Section):
    multilingual: str  # for zero-shot and translate-train
    english: str  # for translate-test, unless the `model` setting names another
    compared: tuple[str, ...] = ()  # extra encoders for translate-test, shown in the main table
    rivals: tuple[str, ...] = ()  # extra multilingual encoders, which each run every strategy
    classifier: str | None = None  # already trained, for a task that has no training set
    # The transfer gap uses `multilingual` and `english` by default, whatever `model` names.
    gap: MatchedEncoders | None = None
    names: dict[str, str] = field(default_factory=dict)  # short names for hub ids or folders
    stand_ins: bool = False  # whether an untrained miniature replaces a failed download

    def roles(self, model: str) -> dict[str, dict[str, list[str]]]:
        """Return the encoders by part and role. Only the part `english` depends on `model`."""
        gap = self.gap or MatchedEncoders(multilingual=self.multilingual, monolingual=self.english)
        return {
            "fixed": {
                "multilingual": [self.multilingual],
                COMPARED: list(self.compared),
                RIVAL: list(self.rivals),
                TRAINED: [self.classifier] if self.classifier else [],
                GAP: [gap.multilingual],
                GAP_MONOLINGUAL: [gap.monolingual],
            },
            "english": {"english": [self.english if model == DEFAULT_MODEL else model]},
        }

    def source(self, wanted: str) -> str:
        return self.names.get(wanted) or self.names.get(wanted.casefold()) or wanted

    def sources(self, model: str) -> dict[str, list[str]]:
        """Return the hub ids or folders of the encoders in each role."""
        sources = {}
        for part in self.roles(model).values():
            for role, names in part.items():
                sources[role] = [self.source(name) for name in names]
        return sources


def pin_encoders(settings: EncoderSettings, model: str, profile: str) -> dict[str, PinnedRoles]:
    """Download a profile's encoders, and return their names and revisions by part and role."""
    retry = f"dvc repro --force --downstream encoders@{profile}"

    @cache
    def pin(wanted: str) -> dict[str, Any]:
        source, short = settings.source(wanted), wanted.casefold()
        try:
            checkpoint = fetch_weights(find_encoder(source))
        except UnavailableError:
            if not (settings.stand_ins and short in ARCHITECTURES):
                raise
            log.warning(
                "%s could not be downloaded. %s, a miniature with random weights, takes its place, "
                "and its accuracy says nothing about the real model. To try again: %s",
                source,
                short + SUFFIX,
                retry,
            )
            return {"name": short + SUFFIX, "revision": None, "stands_in_for": source}
        return {"name": checkpoint.name, "revision": checkpoint.revision}

    return {
        part: {role: [pin(name) for name in names] for role, names in roles.items()}
        for part, roles in settings.roles(model).items()
    }


def open_encoders(pinned: PinnedRoles) -> Roles:
    """Open the encoders at the revisions that `pin_encoders` gave."""

    @cache
    def reopen(name: str, revision: str | None, stands_in_for: str = "") -> Checkpoint:
        if stands_in_for:
            return stand_in(name.removesuffix(SUFFIX))
        local = Path(name).expanduser().is_dir()
        checkpoint = find_checkpoint(name if local else f"{name}@{revision}")
        if checkpoint.revision != revision:
            raise PivotlabError(f"{name} has changed; run the encoders stage again with --force")
        return checkpoint

    return {role: [reopen(**pin) for pin in pins] for role, pins in pinned.items()}
