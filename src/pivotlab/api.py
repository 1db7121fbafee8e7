"""pivotlab's Python API, which does all that the commands do. docs/commands.md describes it."""

from pivotlab.classify.user_data.examples import Columns
from pivotlab.core.errors import PivotlabError, UntranslatedError
from pivotlab.pipeline.init import init
from pivotlab.user_study.models import Models
from pivotlab.userfiles.language_table import add_languages
from pivotlab.workflows.compare import compare
from pivotlab.workflows.diagnose import diagnose
from pivotlab.workflows.evaluate import evaluate
from pivotlab.workflows.explain import Factors, explain
from pivotlab.workflows.inspect import inspect
from pivotlab.workflows.predictor import Prediction, Predictor
from pivotlab.workflows.result import Result
from pivotlab.workflows.score import score
from pivotlab.workflows.translator import Translator

__all__ = [
    "Columns",
    "Factors",
    "Models",
    "PivotlabError",
    "Prediction",
    "Predictor",
    "Result",
    "Translator",
    "UntranslatedError",
    "add_languages",
    "compare",
    "diagnose",
    "evaluate",
    "explain",
    "init",
    "inspect",
    "score",
]
