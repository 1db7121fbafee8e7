"""The engine and the language detector with which the stages translate the classification tasks."""

from dataclasses import replace

from pivotlab.classification.plan import Plan
from pivotlab.classification.translate.quality import pretrained_detector
from pivotlab.classification.translate.splits import TranslateTasksSettings
from pivotlab.engines.checkpoints.engine import ModelEngine
from pivotlab.engines.engine import Engine
from pivotlab.engines.model.layout import MODELS
from pivotlab.engines.registry import open_engine
from pivotlab.pipeline.stage import Workspace
from pivotlab.runtime.checkpoints import find_checkpoint
from pivotlab.translation.scoring.detection.building import DetectorSettings
from pivotlab.translation.scoring.detection.detector import Detector


def task_engine(workspace: Workspace, settings: TranslateTasksSettings) -> Engine:
    """Open a model that the translation study trained, or a hub id, a folder or an engine file."""
    name, models = settings.engine, workspace.data / "models"
    if workspace.has_translation_study and name in MODELS.read(models)["names"]:
        checkpoint = find_checkpoint(str(models / name))
        return ModelEngine(replace(checkpoint, name=name), settings.runtime)
    return open_engine(name, settings.runtime)


def task_detector(workspace: Workspace, plan: Plan) -> Detector:
    """Return the translation study's language detector, or else a pretrained one."""
    if workspace.has_translation_study:
        return Detector.read(workspace.data / "detector")
    return pretrained_detector(
        workspace.settings("detector", DetectorSettings).model, plan.languages
    )
