"""`diagnose`: decompose the transfer gap into its sources, from a user's English files."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from pivotlab.classify.user_data.examples import Columns
from pivotlab.classify.user_data.inputs import Data, Input
from pivotlab.classify.user_data.task import read_task
from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import UTF8
from pivotlab.core.languages import ENGLISH
from pivotlab.core.scratch import scratch_folder
from pivotlab.core.varieties import group_names
from pivotlab.engines.decoding import engine_list
from pivotlab.runtime.console import log
from pivotlab.user_study.models import Models
from pivotlab.userfiles.run_folder import RunFolder
from pivotlab.userfiles.selection import Where
from pivotlab.userfiles.tables import language_list
from pivotlab.workflows.result import Result, finish


def diagnose(
    train: Data,
    test: Data,
    out: str | Path,
    *,
    languages: str | Sequence[str],
    where: Where = (),
    test_where: Where = (),
    drop_unknown_labels: bool = False,
    columns: Columns = Columns(),
    models: Models = Models(),
    settings: Mapping[str, object] | None = None,
    encoding: str = UTF8,
    dry_run: bool = False,
) -> Result | None:
    """Decompose the cross-lingual transfer gap into its five sources, from English data alone.

    The English examples of `train` and `test` are machine-translated into each of `languages` and
    back. The report is written to `out`. The other arguments are those of `compare`.
    """
    targets = list(dict.fromkeys(group_names(language_list(languages)).values()))
    if not targets or ENGLISH in targets:
        raise PivotlabError("--languages must list the targets, without English, such as de,fr")
    if len(engine_list(models.engine)) > 1:
        raise PivotlabError("`diagnose` takes one engine. To rank several, use `pivotlab compare`")
    run = RunFolder(out, "diagnose", train, test, models, settings)
    inputs = (
        Input("train", train, where, english_only=True),
        Input("test", test, test_where, english_only=True),
    )
    task = read_task(*inputs, None, columns, encoding, [ENGLISH], drop_unknown_labels)
    if others := [code for code in task.train if code != ENGLISH]:
        raise PivotlabError(
            f"The training data has rows in {', '.join(others)}, and `diagnose` needs English "
            "alone. Select it with --where, or use `pivotlab compare`"
        )

    # These take seconds to import, so a mistake in the input is reported first.
    from pivotlab.analysis.classification.comparison import AccuracySettings
    from pivotlab.analysis.classification.tables import classification_tables
    from pivotlab.pipeline.facts import with_classification
    from pivotlab.report.facts import RunFacts
    from pivotlab.user_study.plan import describe
    from pivotlab.user_study.study import UserStudy

    with scratch_folder() as scratch:
        own = UserStudy(task, task.planned([], targets), models, settings or {}, scratch)
        run.protect(own.engine_files)
        learner = own.settings.finetune.learner
        (print if dry_run else log.info)(describe(own, {learner: ""}))
        own.check_engines(dry_run)
        if dry_run:
            return None
        with run.writing() as folder:
            own.translate()
            done = own.first.train(learner, own.planned)
            tables = classification_tables([done.predictions], own.first.groups, AccuracySettings())
            tables |= own.tables | {"predictions": done.predictions, "classifiers": done.fits}
            facts = RunFacts(
                "diagnose", train=inputs[0].title(columns), test=inputs[1].title(columns)
            )
            return finish(
                folder, run.path, tables, with_classification(facts, own.first.study, own.settings)
            )
