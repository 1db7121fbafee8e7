"""`compare` and `diagnose`: reading a user's labelled data, running the study, and saving it."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from pivotlab.api.result import Result, finish
from pivotlab.classification.data.user.examples import Columns
from pivotlab.classification.data.user.inputs import Data, Input
from pivotlab.classification.data.user.task import NAME, UserTask, read_task
from pivotlab.classification.plan import Plan, Task
from pivotlab.classification.strategies import (
    COMPARE_DEFAULT,
    STRATEGIES,
    with_members,
)
from pivotlab.core.cells import column_key
from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import UTF8
from pivotlab.core.languages import ENGLISH
from pivotlab.core.scratch import scratch_folder
from pivotlab.core.varieties import group_names
from pivotlab.engines.decoding import EngineName, engine_list
from pivotlab.report.facts import RunFacts
from pivotlab.runtime import hardware
from pivotlab.runtime.console import log
from pivotlab.userfiles.run_folder import RunFolder
from pivotlab.userfiles.selection import Where
from pivotlab.userfiles.tables import comma_list, language_list

if TYPE_CHECKING:
    from pivotlab.classification.candidates import Candidates
    from pivotlab.classification.compare import CompareOptions
    from pivotlab.classification.experiment import Experiment
    from pivotlab.classification.outcome import Outcome


@dataclass(frozen=True)
class Models:
    """The models for `compare` and `diagnose`, as hub ids or folders. None means the default."""

    # Also an engine file or a function of texts, source and target. `compare` takes several.
    engine: EngineName | Sequence[EngineName] | None = None
    encoder: str | Path | None = None  # multilingual, for zero-shot and translate-train
    english_encoder: str | Path | None = None  # for translate-test, in the source language
    detector: str | Path | None = None  # for language identification: lid218e or a fastText file


def compare(
    train: Data,
    test: Data,
    out: str | Path,
    *,
    dev: Data = None,
    methods: str | Sequence[str] = COMPARE_DEFAULT,
    languages: str | Sequence[str] = (),
    rank_by: str = "accuracy",
    keep: str | None = None,
    quick: bool = False,
    source: str | None = None,
    train_language: str | None = None,
    where: Where = (),
    dev_where: Where = (),
    test_where: Where = (),
    drop_unknown_labels: bool = False,
    columns: Columns = Columns(),
    models: Models = Models(),
    settings: Mapping[str, object] | None = None,
    encoding: str = UTF8,
    dry_run: bool = False,
) -> Result | None:
    """Rank the strategies on labelled data, and save each language's choice in `out` for `predict`.

    `train`, `test` and `dev` are each a file, a DataFrame or a list of rows; a list of those; or a
    dictionary of them by language. `where`, `test_where` and `dev_where` select their rows, as in
    "split=train". Rows that name no language are in `train_language`, or for `test` and `dev` in
    `source`. `languages` restricts the test languages.

    Every strategy is run with a linear probe. Unless `quick` is set, the leaders by `rank_by`
    (accuracy or macro-f1) are then fine-tuned. `keep` names one strategy to save for all languages.
    With several engines in `models`, every strategy that translates is run with each of them.
    `settings` maps dotted keys to values. A dry run prints the plan and returns None.
    """
    out, keep, changes = Path(out), keep and keep.lower(), settings or {}
    strategies, metric = _strategies(methods), column_key(rank_by)
    if metric not in ("accuracy", "macro_f1") or (columns.choices and metric != "accuracy"):
        raise PivotlabError("--rank-by must be accuracy or, unless there are --choices, macro-f1")
    if dev is None and dev_where:
        raise PivotlabError("--dev-where selects rows of --dev, which is not given")
    run = RunFolder(out, "compare", train, test, dev, models, changes)
    inputs = (
        Input("train", train, where, train_language),
        Input("test", test, test_where, source),
        None if dev is None else Input("dev", dev, dev_where, source),
    )
    task = read_task(*inputs, columns, encoding, language_list(languages), drop_unknown_labels)
    if not task.targets:
        raise PivotlabError(
            f"The test data is all in {task.source}, like the training data. Add other languages, "
            "or use `pivotlab diagnose`"
        )

    # These take seconds to import, so a mistake in the input is reported first.
    from pivotlab.classification import preview
    from pivotlab.classification.candidates import candidates
    from pivotlab.classification.compare import CompareOptions, compare_methods
    from pivotlab.classification.data.user.folds import example_table
    from pivotlab.engines.missing import allowing_missing
    from pivotlab.report.terminal import summary

    learner = changes.get("finetune.learner")
    options = CompareOptions(metric, keep, str(learner) if learner else None, quick)
    experiment = _open_models(task, task.planned(strategies), models, changes)
    experiment = replace(experiment, learners=options.learners)
    run.protect(experiment.engine_files())
    example_table(task)  # this refuses test data that cannot be cut into folds
    found = candidates(experiment, strategies, strategies == list(COMPARE_DEFAULT), keep)
    preview.warn_of_long_texts(experiment)
    _announce(preview.describe_comparison(experiment, found, options), dry_run)
    with allowing_missing(dry_run):
        preview.check_engines(experiment, preview.engine_plans(experiment, found))
    if dry_run:
        return None

    titles = {str(given.role): given.title(columns) for given in inputs if given}
    with scratch_folder() as scratch:
        for outcome in compare_methods(experiment, found, options, scratch):
            facts = _comparison_facts(experiment, found, options, outcome, titles)
            with run.writing() as folder:
                tested = [task.source, *task.targets]
                outcome.deployment.save(folder / "model", languages=tested, columns=vars(columns))
                result = finish(folder, out, outcome.tables, facts)
            if not outcome.is_final:
                log.info("%s\n", summary(result.tables, result.findings[:1]))
                log.info("%s now holds this result, ready for `predict`. Stopping keeps it.", out)
    return result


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
    from pivotlab.classification import preview
    from pivotlab.classification.diagnose import diagnose_gap, gap_plan
    from pivotlab.classification.learners.registry import LEARNERS
    from pivotlab.engines.missing import allowing_missing

    plan = gap_plan(task, targets)
    experiment = _open_models(task, plan.tasks[NAME], models, settings or {})
    run.protect(experiment.engine_files())
    preview.warn_of_long_texts(experiment)
    _announce(preview.describe_diagnosis(experiment, plan), dry_run)
    with allowing_missing(dry_run):
        preview.check_engines(experiment, {"": plan})
    if dry_run:
        return None

    finetune = experiment.settings.finetune
    facts = replace(
        _experiment_facts("diagnose", experiment),
        train=inputs[0].title(columns),
        test=inputs[1].title(columns),
        learner=LEARNERS[finetune.learner].describe(finetune),
    )
    with run.writing() as folder:
        return finish(folder, run.path, diagnose_gap(experiment, targets), facts)


def _strategies(names: str | Sequence[str]) -> list[str]:
    """Check the names that `--methods` gives, and add the members of its ensembles."""
    known = [name for name, strategy in STRATEGIES.items() if not strategy.official_splits]
    wanted = [name.lower() for name in comma_list(names)]
    for name in wanted or [""]:
        if name not in known:
            raise PivotlabError(f"No such method: {name!r}. Known: {', '.join(known)}")
    return [name for name in known if name in with_members(wanted)]


def _open_models(
    task: UserTask, planned: Task, models: Models, changes: Mapping[str, object]
) -> "Experiment":
    """Open the models that the planned task needs, without downloading their weights."""
    from pivotlab.classification.defaults import command_settings
    from pivotlab.classification.experiment import Experiment, find_encoders, labelled
    from pivotlab.classification.translate.quality import pretrained_detector
    from pivotlab.engines.registry import open_engine

    named = {"encoders.multilingual": models.encoder, "encoders.english": models.english_encoder}
    encoder_settings = {key: str(name) for key, name in named.items() if name}
    settings = command_settings({**encoder_settings, **changes}, task.source)
    plan, translation = Plan({NAME: planned}), settings.translate_tasks

    names = engine_list(models.engine)
    if not names or "translate_tasks.engine" in changes:
        names = [translation.engine]
    engines = []
    if plan.translated_splits():
        engines = [open_engine(name, translation.runtime) for name in dict.fromkeys(names)]
        translation = replace(translation, engine=", ".join(engine.name for engine in engines))

    return Experiment(
        task,
        replace(settings, translate_tasks=translation),
        encoders={"": find_encoders(settings, {item.role for item in plan.evaluations()})},
        engines=dict(zip(labelled([engine.name for engine in engines]), engines, strict=True)),
        learners={"": settings.finetune.learner},
        detector=pretrained_detector(str(models.detector) if models.detector else None, plan),
    )


def _announce(plan: str, dry_run: bool) -> None:
    if dry_run:
        print(plan)
    else:
        log.info("%s", plan)


def _experiment_facts(command: str, experiment: "Experiment") -> RunFacts:
    encoders: dict[str, list[dict[str, str]]] = {}
    for roles in experiment.encoders.values():
        for role, checkpoints in roles.items():
            for checkpoint in checkpoints:
                pinned = {"name": checkpoint.name, "revision": checkpoint.revision}
                if pinned not in encoders.setdefault(role, []):
                    encoders[role].append(pinned)
    revisions = [engine.revision for engine in experiment.engines.values()]
    return RunFacts(
        command,
        settings=asdict(experiment.settings),
        engine=asdict(experiment.settings.translate_tasks)
        | {"revision": ", ".join(revisions) or None},
        engines={label: engine.name for label, engine in experiment.engines.items() if label},
        encoders=encoders,
    )


def _comparison_facts(
    experiment: "Experiment",
    candidates: "Candidates",
    options: "CompareOptions",
    outcome: "Outcome",
    titles: Mapping[str, str],
) -> RunFacts:
    """Record how a run of `compare` was made. `titles` names its training, dev and test data."""
    from pivotlab.classification.compare import why_not_finetuned

    finetuning = ""
    if not outcome.is_final:
        finetuning = "Fine-tuning had not finished when this was written."
    elif reason := why_not_finetuned(experiment, options):
        finetuning = f"Nothing was fine-tuned, {reason}."
    not_keepable = [method for method in candidates.methods if method not in candidates.keepable]
    strategies = {method.strategy for method in candidates.methods}
    adapted = outcome.translations.adapted
    return replace(
        _experiment_facts("compare", experiment),
        train=titles["train"],
        dev=titles.get("dev"),
        test=titles["test"],
        source=experiment.task.source,
        linked=experiment.task.linked,
        adapted_engines={f"{NAME}.{kind}": adapted[kind].counts for kind in adapted},
        strategies={
            name: STRATEGIES[name].description for name in STRATEGIES if name in strategies
        },
        rank_by=options.metric,
        asked=options.keep,
        not_keepable=[] if options.keep else [str(method) for method in not_keepable],
        finetuning=finetuning,
        kept=outcome.deployment.method,
        kept_by_language=outcome.deployment.by_language,
        timed_on=hardware.describe(),
    )
