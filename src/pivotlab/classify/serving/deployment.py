"""Trained strategies applied to new text, with their classifiers and translation engines."""

import shutil
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Self

from pivotlab.classify.learners.registry import load_classifier
from pivotlab.classify.learners.settings import FinetuneSettings
from pivotlab.classify.strategies.ensembles import mean
from pivotlab.classify.strategies.registry import members
from pivotlab.classify.tasks.examples import Example
from pivotlab.classify.tasks.splits import (
    DOCUMENT,
    ORIGINAL,
    TRANSLATION_METHODS,
    VANILLA,
    TaskSplit,
)
from pivotlab.classify.translating.translation import TranslateTasksSettings
from pivotlab.classify.translating.translator import ExampleTranslator
from pivotlab.core.languages import ENGLISH
from pivotlab.core.manifests import Format
from pivotlab.core.study import Study
from pivotlab.engines.decoding import Decoding, Runtime
from pivotlab.engines.engine import Engine
from pivotlab.runtime.checkpoints import Checkpoint, find_checkpoint

STRATEGY = Format("strategy", 2)
_BATCH = 32


def engines_of(methods: Iterable[str]) -> list[str]:
    """List the engines that these strategies need, with the unadapted fallback for documents."""
    ways = (member.test for method in methods for member in members(method))
    engines = [TRANSLATION_METHODS[way].engine for way in ways if way != ORIGINAL]
    return list(dict.fromkeys(engines + [VANILLA] * (DOCUMENT in engines)))


@dataclass
class Deployment:
    method: str  # the strategy for any language that is not in `by_language`
    by_language: Mapping[str, str]
    folders: Mapping[str, Path]  # the classifiers' folders, by method
    checkpoints: Mapping[str, Checkpoint]  # the engines, keyed by VANILLA, DOMAIN or DOCUMENT
    runtime: Runtime
    decoding: Decoding
    sampling: Decoding

    def __post_init__(self) -> None:
        self._classifier = cache(lambda method: load_classifier(self.folders[method]))

    @classmethod
    def of_study(cls, study: Study, task: str, method: str, by_language: Mapping[str, str]) -> Self:
        """Gather the first seed's classifiers and the engines from a study that saved them."""
        how = study.settings("translate_tasks", TranslateTasksSettings)
        seed, methods = (
            study.settings("finetune", FinetuneSettings).seeds[0],
            [method, *by_language.values()],
        )
        classifiers = {
            x.method: next(study.data.glob(f"predictions/*/classifiers/{task}.{x.method}.{seed}"))
            for name in methods
            for x in members(name)
        }
        adapted = study.data / "adapted_tasks" / "engines"
        engines = {
            way: find_checkpoint(how.engine if way == VANILLA else str(adapted / f"{task}.{way}"))
            for way in engines_of(methods)
        }
        return cls(method, by_language, classifiers, engines, how.runtime, how.beam, how.sampling)

    def save(self, out: Path, **facts: object) -> None:
        """Copy the classifiers and engines to `out`. For a hub engine, only record its revision."""
        for method, folder in self.folders.items():
            shutil.copytree(folder, out / "classifiers" / method)
        engines: dict[str, str | None] = {}
        for way, engine in self.checkpoints.items():
            if way == VANILLA and not Path(engine.name).expanduser().is_dir():
                engines[way] = f"{engine.name}@{engine.revision}"
                continue
            engines[way] = None
            (out / way).mkdir()
            for path in filter(Path.is_file, engine.folder.iterdir()):
                shutil.copyfile(path, out / way / path.name)
        facts |= {name: asdict(getattr(self, name)) for name in ("runtime", "decoding", "sampling")}
        facts |= {"by_language": self.by_language, "classifiers": list(self.folders)}
        STRATEGY.write(out, method=self.method, engines=engines, **facts)

    @classmethod
    def load(cls, folder: Path) -> Self:
        facts = STRATEGY.read(folder)
        if facts["version"] == 1:  # this version stored a single method and no sampling settings
            facts |= {"by_language": {}, "sampling": facts["decoding"]}
            folders = {facts["method"]: folder / "classifier"}
        else:
            folders = {method: folder / "classifiers" / method for method in facts["classifiers"]}
        engines = {x: find_checkpoint(y or str(folder / x)) for x, y in facts["engines"].items()}
        decodings = (Decoding(**facts[name]) for name in ("decoding", "sampling"))
        choice = facts["method"], facts["by_language"]
        return cls(*choice, folders, engines, Runtime(**facts["runtime"]), *decodings)

    @cached_property
    def engines(self) -> dict[str, Engine]:
        return {way: Engine(x, self.runtime) for way, x in self.checkpoints.items()}

    @property
    def needs_language(self) -> bool:
        """Say whether a text's language can change its prediction."""
        return bool(self.checkpoints) or len({self.method, *self.by_language.values()}) > 1

    def method_for(self, language: str) -> str:
        return self.by_language.get(language, self.method)

    def serves(self, language: str) -> bool:
        engines = (self.engines[way] for way in engines_of([self.method_for(language)]))
        return language == ENGLISH or all(engine.serves(language, ENGLISH) for engine in engines)

    def _translated(self, language: str, way: str, examples: list[Example]) -> list[Example]:
        if way == ORIGINAL:
            return examples
        split = TaskSplit("", "test", language, way)
        translate = ExampleTranslator(
            self.engines[split.method.engine], self.decoding, self.sampling
        )
        return translate(split, examples, partial(self._translated, language, VANILLA)).examples

    def _in_language(self, examples: list[Example], language: str) -> Iterator[dict[str, float]]:
        votes = [
            self._classifier(member.method).probabilities(
                self._translated(language, member.test, examples), _BATCH
            )
            for member in members(self.method_for(language), language)
        ]
        return map(mean, zip(*votes, strict=True))

    def probabilities(
        self, examples: Sequence[Example], languages: Sequence[str]
    ) -> list[dict[str, float]]:
        groups = defaultdict(list)
        for example, language in zip(examples, languages, strict=True):
            groups[language].append(example)
        found = {language: self._in_language(group, language) for language, group in groups.items()}
        return [next(found[language]) for language in languages]

    def seconds_per_1000(self, examples: Sequence[Example], language: str) -> float:
        """Time prediction per 1,000 examples, with the models loaded and the work cache off."""
        for engine in self.engines.values():
            engine.generate.caches = False
            engine.generate.load()
        self.probabilities(examples[:1], [language])
        start = time.perf_counter()
        self.probabilities(examples, [language] * len(examples))
        return 1000 * (time.perf_counter() - start) / len(examples)
