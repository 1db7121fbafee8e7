"""pivotlab's Python API, which does all that the commands do. docs/commands.md describes it.

Each name is imported when it is first used, so that `predict` does not wait for the libraries that
only `explain` needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pivotlab.api.classification import Models as Models
    from pivotlab.api.classification import compare as compare
    from pivotlab.api.classification import diagnose as diagnose
    from pivotlab.api.evaluation import evaluate as evaluate
    from pivotlab.api.explanation import Factors as Factors
    from pivotlab.api.explanation import explain as explain
    from pivotlab.api.exporting import export as export
    from pivotlab.api.inspection import inspect as inspect
    from pivotlab.api.predictor import Prediction as Prediction
    from pivotlab.api.predictor import Predictor as Predictor
    from pivotlab.api.result import Result as Result
    from pivotlab.api.scoring import score as score
    from pivotlab.api.translator import Translator as Translator
    from pivotlab.classification.data.user.examples import Columns as Columns
    from pivotlab.classification.own_strategy import add_strategy as add_strategy
    from pivotlab.core.errors import PivotlabError as PivotlabError
    from pivotlab.core.errors import UntranslatedError as UntranslatedError
    from pivotlab.engines.missing import MissingTranslationsError as MissingTranslationsError
    from pivotlab.pipeline.init import init as init
    from pivotlab.translation.remedies.own_remedy import add_remedy as add_remedy
    from pivotlab.translation.scoring.own_metric import add_metric as add_metric
    from pivotlab.translation.train.own_loss import add_loss as add_loss
    from pivotlab.userfiles.language_table import add_languages as add_languages

_MODULES = {
    "Columns": "pivotlab.classification.data.user.examples",
    "Factors": "pivotlab.api.explanation",
    "MissingTranslationsError": "pivotlab.engines.missing",
    "Models": "pivotlab.api.classification",
    "PivotlabError": "pivotlab.core.errors",
    "Prediction": "pivotlab.api.predictor",
    "Predictor": "pivotlab.api.predictor",
    "Result": "pivotlab.api.result",
    "Translator": "pivotlab.api.translator",
    "UntranslatedError": "pivotlab.core.errors",
    "add_languages": "pivotlab.userfiles.language_table",
    "add_loss": "pivotlab.translation.train.own_loss",
    "add_metric": "pivotlab.translation.scoring.own_metric",
    "add_remedy": "pivotlab.translation.remedies.own_remedy",
    "add_strategy": "pivotlab.classification.own_strategy",
    "compare": "pivotlab.api.classification",
    "diagnose": "pivotlab.api.classification",
    "evaluate": "pivotlab.api.evaluation",
    "explain": "pivotlab.api.explanation",
    "export": "pivotlab.api.exporting",
    "init": "pivotlab.pipeline.init",
    "inspect": "pivotlab.api.inspection",
    "score": "pivotlab.api.scoring",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return __all__
