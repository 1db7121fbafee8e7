"""`compare` and `diagnose`: reading a user's labelled data, running the study, and saving it."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from pivotlab.api.result import Result, finish
from pivotlab.classification.data.user.examples import Columns
from pivotlab.classification.data.user.inputs import Data, Input
from pivotlab.classification.data.user.task import NAME, read_task
from pivotlab.classification.data.user.unlabelled import with_unlabelled
from pivotlab.classification.learners.existing import classifier_labels, find_classifier
from pivotlab.classification.methods import FINETUNED
from pivotlab.classification.strategies import (
    COMPARE_DEFAULT,
    MULTILINGUAL,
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
    from pivotlab.classification.experiment import Experiment
    from pivotlab.classification.outcome import Outcome
    from pivotlab.classification.rounds import CompareOptions


@dataclass(frozen=True)
class Models:
    """The models for `compare` and `diagnose`, as hub ids or folders. None means the default."""

    # Also an engine file or a function of texts, source and target. `compare` takes several.
    engine: EngineName | Sequence[EngineName] | None = None
    # Multilingual, for zero-shot and translate-train. `compare` takes several.
    encoder: str | Path | Sequence[str | Path] | None = None
    english_encoder: str | Path | None = None  # for translate-test, in the source language
    detector: str | Path | None = None  # for language identification: lid218e or a fastText file
    classifier: str | Path | None = None  # for `compare`: already trained in the source language

    @property
    def encoders(self) -> list[str]:
        if isinstance(self.encoder, str | Path):
            return [str(self.encoder)] if self.encoder else []
        return list(dict.fromkeys(map(str, self.encoder or ())))

    def as_settings(self) -> dict[str, object]:
        settings: dict[str, object] = {}
        if len(self.encoders) == 1:
            settings["encoders.multilingual"] = self.encoders[0]
        elif self.encoders:
            settings["compare.encoders"] = self.encoders
        if self.english_encoder:
            settings["encoders.english"] = str(self.english_encoder)
        return settings


def compare(
    train: Data = None,
    test: Data = None,
    out: str | Path = "",
    *,
    dev: Data = None,
    unlabelled: Data = None,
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
    """Rank methods on labelled data, and save each language's choice in `out` for `predict`.

    `train`, `test`, `dev` and `unlabelled` are each a file, a DataFrame or a list of rows; a list
    of those; or a dictionary of them by language. `where`, `test_where` and `dev_where` select
    their rows, as in "split=train". Rows that name no language are in `train_language`, or outside
    `train` in `source`. `languages` restricts the target languages.

    Without `test`, nothing is ranked: the usual choice is kept, and the report says what can be
    known. `unlabelled` is target-language text for the strategies that centre and self-train.
    With a `classifier` in `models`, `train` may be left out.

    Linear probes run first without translation, and then with it. Unless `quick` is set, the
    leaders by `rank_by` (accuracy or macro-f1) are then fine-tuned. `keep` names one strategy to
    save for all languages. `settings` maps dotted keys to values. A dry run prints the plan and
    returns None.
    """
    keep, changes = keep and keep.lower(), {**models.as_settings(), **(settings or {})}
    strategies, metric = _strategies(methods), column_key(rank_by)
    if not out:
        raise PivotlabError("Name the folder for the results with --out")
    if metric not in ("accuracy", "macro_f1") or (columns.choices and metric != "accuracy"):
        raise PivotlabError("--rank-by must be accuracy or, unless there are --choices, macro-f1")
    inputs = {
        "train": Input("train", train, where, train_language),
        "test": Input("test", test, test_where, source),
        "dev": Input("dev", dev, dev_where, source),
        "unlabelled": Input("unlabelled", unlabelled, language=source),
    }
    _require_inputs(inputs, columns, bool(models.classifier))
    run = RunFolder(Path(out), "compare", train, test, dev, unlabelled, models, changes)
    classifier = find_classifier(str(models.classifier)) if models.classifier else None
    task = read_task(
        inputs["train"],
        inputs["test"],
        None if dev is None else inputs["dev"],
        columns,
        encoding,
        language_list(languages),
        drop_unknown_labels,
        classifier_labels(classifier) if classifier else (),
    )
    task = with_unlabelled(task, inputs["unlabelled"], columns, encoding, language_list(languages))

    # These take seconds to import, so a mistake in the input is reported first.
    from pivotlab.classification import preview
    from pivotlab.classification.compare import compare_methods
    from pivotlab.classification.models import prepare_comparison
    from pivotlab.classification.rounds import CompareOptions
    from pivotlab.engines.missing import allowing_missing
    from pivotlab.report.terminal import summary

    learner = changes.get("finetune.learner")
    options = CompareOptions(metric, keep, str(learner) if learner else None, quick)
    named_strategies = [] if strategies == list(COMPARE_DEFAULT) else strategies
    experiment, candidates = prepare_comparison(
        task,
        changes,
        options,
        named_strategies,
        _engines(models, changes),
        classifier,
        models.detector,
    )
    run.protect(experiment.engine_files())
    preview.warn_of_long_texts(experiment)
    _announce(preview.describe_comparison(experiment, candidates, options), dry_run)
    with allowing_missing(dry_run):
        preview.check_engines(experiment, preview.engine_plans(experiment, candidates))
    if dry_run:
        return None

    titles = {
        role: given.title(columns) for role, given in inputs.items() if given.data is not None
    }
    known = [task.source, *task.targets, *task.unlabelled]
    manifest = {"languages": list(dict.fromkeys(known)), "columns": vars(columns)}
    manifest["tested"] = [task.source, *task.targets] if task.is_tested else [task.source]
    with scratch_folder() as scratch:
        for outcome in compare_methods(experiment, candidates, options, scratch):
            facts = _comparison_facts(experiment, candidates, options, outcome, titles)
            with run.writing() as folder:
                outcome.deployment.save(folder / "model", **manifest)
                result = finish(folder, Path(out), outcome.tables, facts)
            if outcome.next_methods:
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
    if len(engine_list(models.engine)) > 1 or len(models.encoders) > 1 or models.classifier:
        raise PivotlabError(
            "`diagnose` takes one engine and one encoder, and no classifier. To rank several, use "
            "`pivotlab compare`"
        )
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
    from pivotlab.classification.models import prepare_diagnosis
    from pivotlab.engines.missing import allowing_missing

    plan, changes = gap_plan(task, targets), {**models.as_settings(), **(settings or {})}
    experiment = prepare_diagnosis(
        task, changes, targets, _engines(models, changes), models.detector
    )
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


def _require_inputs(inputs: Mapping[str, Input], columns: Columns, has_classifier: bool) -> None:
    """Refuse options that need data which is not given."""
    if inputs["train"].data is None and not has_classifier:
        raise PivotlabError("Give labelled examples with --train, or a trained --classifier")
    if has_classifier and columns.choices:
        raise PivotlabError("--classifier labels texts or pairs, and cannot take --choices")
    if inputs["dev"].data is not None and inputs["test"].data is None:
        raise PivotlabError("--dev needs --test. With only one labelled set, give it as --test")
    for role, given in inputs.items():
        if given.where and given.data is None:
            option = "--where" if role == "train" else f"--{role}-where"
            raise PivotlabError(f"{option} selects rows of --{role}, which is not given")


def _engines(models: Models, changes: Mapping[str, object]) -> list[EngineName]:
    if "translate_tasks.engine" in changes:
        return [str(changes["translate_tasks.engine"])]
    return engine_list(models.engine)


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
    from pivotlab.classification.candidates import target_languages
    from pivotlab.classification.rounds import why_not_finetuned

    finetuning = ""
    if outcome.next_methods:
        activity = "Fine-tuning" if outcome.next_methods[0].learner == FINETUNED else "Translation"
        finetuning = f"{activity} had not finished when this was written."
    elif reason := why_not_finetuned(experiment, options):
        finetuning = f"Nothing was fine-tuned, {reason}."
    not_keepable = [method for method in candidates.methods if method not in candidates.keepable]
    strategies = {method.strategy for method in candidates.methods}
    notes = list(outcome.notes)
    lacking = set(experiment.task.targets) - set(target_languages(experiment, ""))
    if lacking:
        notes.append(
            f"The default engine lacks {', '.join(sorted(lacking))}, so only the methods without "
            "translation ran there."
        )
    adapted = outcome.translations.adapted
    return replace(
        _experiment_facts("compare", experiment),
        train=titles.get("train"),
        dev=titles.get("dev"),
        test=titles.get("test"),
        unlabelled=titles.get("unlabelled"),
        classifier=experiment.classifier.name if experiment.classifier else None,
        encoder_labels={
            label: roles[MULTILINGUAL][0].name
            for label, roles in experiment.encoders.items()
            if label
        },
        notes=notes,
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
