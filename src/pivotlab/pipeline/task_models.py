"""The engine and the language detector with which the stages translate the classification tasks."""

from dataclasses import replace

from pivotlab.classification.plan import Plan
from pivotlab.classification.translate.quality import pretrained_detector
from pivotlab.classification.translate.splits import TranslateTasksSettings
from pivotlab.classification.translate.stored_nllb import stored_nllb
from pivotlab.core.published import STORED_NLLB
from pivotlab.core.seeds import Seed, seed_subfolders, stored_seeds
from pivotlab.engines.checkpoints.engine import ModelEngine
from pivotlab.engines.engine import Engine
from pivotlab.engines.model.layout import MODELS
from pivotlab.engines.registry import open_engine
from pivotlab.pipeline.stage import Workspace
from pivotlab.runtime.checkpoints import find_checkpoint
from pivotlab.translation.scoring.detection.building import DetectorSettings
from pivotlab.translation.scoring.detection.detector import Detector


def engine_seeds(workspace: Workspace, settings: TranslateTasksSettings) -> dict[Seed, str]:
    """Return the engine's training seeds, each with its subfolder. A given engine has only None."""
    if _is_trained(workspace, settings):
        return stored_seeds(MODELS.read(workspace.data / "models"))
    return seed_subfolders([None])


def task_engine(workspace: Workspace, settings: TranslateTasksSettings, subfolder: str) -> Engine:
    """Open a model that the translation study trained, or a hub id, a folder or an engine file."""
    if _is_trained(workspace, settings):
        checkpoint = find_checkpoint(str(workspace.data / "models" / subfolder / settings.engine))
        return ModelEngine(replace(checkpoint, name=settings.engine), settings.runtime)
    return given_engine(settings)


def given_engine(settings: TranslateTasksSettings) -> Engine:
    """Open an engine that the profile does not train."""
    if settings.engine == STORED_NLLB:
        return stored_nllb()
    return open_engine(settings.engine, settings.runtime)


def _is_trained(workspace: Workspace, settings: TranslateTasksSettings) -> bool:
    if not workspace.has_translation_study:
        return False
    return settings.engine in MODELS.read(workspace.data / "models")["names"]


def task_detector(workspace: Workspace, plan: Plan) -> Detector:
    """Return the translation study's language detector, or else a pretrained one."""
    if workspace.has_translation_study:
        return Detector.read(workspace.data / "detector")
    return pretrained_detector(
        workspace.settings("detector", DetectorSettings).model, plan.languages
    )
