"""The rounds of `compare`: a probe for every strategy, then fine-tuning for the leaders."""

import shutil
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import pandas as pd

from pivotlab.classification.analysis.choice import ALL, Rule, Standing
from pivotlab.classification.data.examples import read_examples
from pivotlab.classification.data.splits import VANILLA
from pivotlab.classification.data.user.task import NAME
from pivotlab.classification.serving.deployment import Deployment
from pivotlab.classification.serving.engines import Kept
from pivotlab.classification.serving.export import export
from pivotlab.classification.strategies import STRATEGIES, Method, with_engine
from pivotlab.core.errors import PivotlabError
from pivotlab.core.sampling import evenly_spaced
from pivotlab.runtime.console import log
from pivotlab.user_study import plan
from pivotlab.user_study.costs import Stopwatch
from pivotlab.user_study.parts import choose_and_report, example_table
from pivotlab.user_study.study import EngineStudy, UserStudy

PROBE, FINETUNE = "probe", "finetune"
_CHECKED = 1000  # the most examples on which an int8 copy is checked


@dataclass(frozen=True)
class Wishes:
    metric: str  # by which the methods are ranked
    keep: str | None  # the strategy that the user wants kept
    learner: str | None  # the only learner to use, if the user named one
    quick: bool

    @classmethod
    def of(cls, metric: str, keep: str | None, quick: bool, changes: Mapping[str, object]) -> Self:
        learner = changes.get("finetune.learner")
        if quick and learner not in (None, PROBE):
            raise PivotlabError("--quick trains only probes. Leave it out, or the finetune setting")
        return cls(metric, keep, str(learner) if learner else None, quick)


class Comparison:
    """The methods that have been trained so far, with their predictions and classifiers."""

    def __init__(self, own: UserStudy, wishes: Wishes) -> None:
        self.own, self.wishes = own, wishes
        parts = own.parts.items()
        self.methods = [Method.of(x, label) for label, part in parts for x in part.planned.methods]
        self.keepable = self._keepable()
        self.predictions = pd.DataFrame({"method": []}, dtype=str)
        self.fits = pd.DataFrame({"method": []}, dtype=str)
        self.exports: list[dict[str, object]] = []  # a row for each classifier
        # The probes' predictions with and without the training rows of other languages.
        self.ablation: tuple[pd.DataFrame, pd.DataFrame] | None = None
        self._classifiers: dict[str, Path] = {}
        self._stopwatch, self._examples = Stopwatch(own.task), example_table(own.task)

    def describe(self) -> str:
        if self.wishes.learner:
            return plan.describe(self.own, {self.wishes.learner: ""})
        if reason := self.why_not_finetuned():
            return plan.describe(self.own, {PROBE: "", FINETUNE: f"none, {reason}"}, leaders=0)
        most = self.own.settings.leaders.most
        remark = f"the leading strategies, at most {most}"
        return plan.describe(self.own, {PROBE: "", FINETUNE: remark}, leaders=most)

    def why_not_finetuned(self) -> str:
        """Give the reason why no fine-tuning follows the probes, or "" if there is none."""
        limits = self.own.settings.leaders
        labels = [row.example.label for rows in self.own.task.train.values() for row in rows]
        needed = max(limits.examples, limits.per_label * len(set(labels)))
        if self.wishes.learner:
            return ""
        if self.wishes.quick:
            return "because of --quick"
        if len(labels) < needed:
            return f"because there are fewer than {needed:,} training examples"
        return ""

    def rounds(self) -> Iterator[bool]:
        """Train, and after each round yield whether it was the last."""
        own, learner = self.own, self.wishes.learner or PROBE
        own.translate()
        self._train(learner, self.methods)
        if own.planned.labelled:
            found = (self._probed(labelled) for labelled in (own.planned.labelled, ()))
            with_rows, without = (choose_and_report(table)[1] for table in found)
            self.ablation = with_rows, without
        leaders = []
        if not (self.wishes.learner or self.why_not_finetuned()):
            choose, _ = choose_and_report(self.predictions)
            leaders = self._leaders(Standing(choose, ALL, self.wishes.metric))
        yield not leaders
        for count, leader in enumerate(leaders, 1):
            log.info("Fine-tuning %s", leader)
            self._train(FINETUNE, self._finetuned(leaders[:count]))
            yield count == len(leaders)

    def rule(self) -> Rule:
        def candidates(standing: Standing) -> list[str]:
            allowed = list(self.methods)
            if any(Method.parse(method).finetuned for method in standing.vectors):
                allowed += self._finetuned(self._leaders(standing))
            wanted = (x for x in allowed if replace(x, finetuned=False) in self.keepable)
            return [method for method in map(str, wanted) if method in methods]

        methods = list(self.predictions.method.unique())
        kinds = {str(x["method"]): (x["encoder"], x["precision"]) for x in self.exports}
        tested = self.predictions[["method", "language"]].drop_duplicates().values.tolist()
        costs = self._stopwatch.costs(self.deployment(), tested, kinds)
        return Rule(self.wishes.metric, costs, candidates, per_language=not self.wishes.keep)

    def deployment(self) -> Deployment:
        """Return a deployment that can run every method. It has yet to be told which to keep."""
        how, engines = self.own.settings.translate_tasks, dict[str, Kept]()
        for label, part in self.own.parts.items():
            if part.assignment.engine:
                engines[with_engine(VANILLA, label)] = part.assignment.engine
            for adapted in part.plan.adapted_engines():
                folder = part.study.data / "adapted_tasks" / "engines" / f"{NAME}.{adapted.way}"
                engines[with_engine(adapted.way, label)] = str(folder)
        decoding = how.runtime, how.beam, how.sampling
        return Deployment("", {}, self._classifiers, engines, *decoding, self.own.task.source)

    def _part(self, method: Method) -> EngineStudy:
        return self.own.parts[method.engine]

    def _keepable(self) -> list[Method]:
        """List the methods that may be kept: those asked for, or else those fit for new text."""
        languages = self.own.planned.languages
        whole = [x for x in self.methods if self._part(x).planned.languages == languages]
        if keep := self.wishes.keep:
            if asked := [x for x in whole if keep in (x.strategy, str(x))]:
                return asked
            raise PivotlabError(
                f"--keep must name one of the methods: {', '.join(map(str, whole))}"
            )
        directions = [(code, self.own.task.source) for code in self.own.task.targets]

        def is_fixed(method: Method) -> bool:
            engine = self._part(method).assignment.engine
            return bool(engine and method.engines and engine.uses_saved(directions))

        if len(self.own.parts) == 1 or all(map(is_fixed, whole)):
            return self.methods
        return [method for method in self.methods if not is_fixed(method)]

    def _leaders(self, standing: Standing) -> list[Method]:
        """Return the best method that is no ensemble, and those that cannot be told from it."""
        if self.wishes.keep:
            return Method.parse(standing.ranked(list(map(str, self.keepable)))[0]).parts
        single = [str(x) for x in self.keepable if not STRATEGIES[x.strategy].members]
        level = standing.level_with_best(single)
        return list(map(Method.parse, level[: self.own.settings.leaders.most]))

    def _finetuned(self, leaders: Collection[Method]) -> list[Method]:
        """Return the methods that fine-tuning the `leaders` gives, ensembles of them included."""
        return [replace(x, finetuned=True) for x in self.methods if set(x.parts) <= set(leaders)]

    def _probed(self, labelled: Sequence[str]) -> pd.DataFrame:
        """Return every probe's predictions, given the further languages that it is trained on."""
        tables = [
            _named(part.train(PROBE, replace(part.planned, labelled=labelled)).predictions, label)
            for label, part in self.own.parts.items()
        ]
        return pd.concat(tables, ignore_index=True).merge(self._examples)

    def _train(self, learner: str, methods: Sequence[Method]) -> None:
        def extended(earlier: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
            new = table[~table.method.isin(earlier.method)]
            return pd.concat([earlier, new], ignore_index=True) if len(earlier) else new

        for label, part in self.own.parts.items():
            if not (own := [method for method in methods if self._part(method) is part]):
                continue
            planned = replace(part.planned, methods=[method.strategy for method in own])
            done = part.train(learner, planned, keep=True)
            rows = done.predictions.merge(self._examples)
            rows = rows.assign(strategy=rows.method, learner=learner)
            if label:
                rows["engine"] = [Method.of(x, label).engine or None for x in rows.method]
            self.predictions = extended(self.predictions, _named(rows, label, own[0].finetuned))
            self.fits = extended(self.fits, _named(done.fits, label, own[0].finetuned))
            for method in own:
                if method.strategy in done.classifiers and str(method) not in self._classifiers:
                    self._keep(method, done.classifiers[method.strategy])

    def _keep(self, method: Method, folder: Path) -> None:
        """Move a classifier out of the next round's way, and export it for `predict`."""
        task, name = self.own.task, str(method)
        self._classifiers[name] = Path(shutil.move(folder, self.own.scratch / "classifiers" / name))
        rows = self.predictions[self.predictions.method == name]
        scored = rows.drop_duplicates(["language", "id"]).set_index(["language", "id"]).prediction
        tests = []
        for code in rows.language.unique():
            (vote,) = method.votes(code == task.source)
            split = self.own.planned.split(NAME, "test", code, vote.way)
            tests += [(code, x) for x in read_examples(split.file(self._part(method).study.data))]
        tests = evenly_spaced(tests, _CHECKED)
        expected = list(scored[[(code, example.id) for code, example in tests]])
        found = export(name, self._classifiers[name], [x for _, x in tests], expected)
        self.exports.append({"method": name, "encoder": rows.encoder.iloc[0]} | vars(found))


def _named(table: pd.DataFrame, engine: str, finetuned: bool = False) -> pd.DataFrame:
    """Replace the strategies in the column `method` by the full names of their methods."""
    names = {x: str(Method.of(x, engine, finetuned)) for x in table.method.unique()}
    return table.assign(method=table.method.map(names))
