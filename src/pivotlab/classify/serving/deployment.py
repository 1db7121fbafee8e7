"""Trained strategies applied to new text. Each model is loaded when a text first needs it."""

import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Any, Self

from pivotlab.classify.serving.export import open_classifier
from pivotlab.classify.strategies.registry import FINETUNED, members
from pivotlab.classify.tasks.examples import Example, Probabilities
from pivotlab.classify.tasks.splits import (
    DOCUMENT,
    ORIGINAL,
    TRANSLATION_METHODS,
    VANILLA,
    TaskSplit,
)
from pivotlab.classify.translating.translator import ExampleTranslator
from pivotlab.core.languages import ENGLISH
from pivotlab.core.manifests import Format
from pivotlab.core.probabilities import mean, tempered
from pivotlab.engines.decoding import Decoding, Runtime
from pivotlab.engines.engine import Engine
from pivotlab.runtime.checkpoints import find_checkpoint

STRATEGY = Format("strategy", 3)
BATCH = 32


def votes(method: str, in_source: bool = False) -> list[tuple[str, str]]:
    """Return the classifier, and the way of translating, behind each of a method's votes."""
    suffix = FINETUNED * method.endswith(FINETUNED)
    return [(x.method + suffix, x.test) for x in members(method.removesuffix(suffix), in_source)]


def engines_of(methods: Iterable[str]) -> list[str]:
    """List the engines that these methods need, with the unadapted fallback for documents."""
    ways = (way for method in methods for _, way in votes(method))
    engines = [TRANSLATION_METHODS[way].engine for way in ways if way != ORIGINAL]
    return list(dict.fromkeys(engines + [VANILLA] * (DOCUMENT in engines)))


@dataclass
class Deployment:
    method: str  # for any language that is not in `by_language`
    by_language: Mapping[str, str]
    folders: Mapping[str, Path]  # the classifiers' folders, by method
    engines: Mapping[str, str]  # a folder or `id@revision` for VANILLA, DOMAIN and DOCUMENT
    runtime: Runtime
    decoding: Decoding
    sampling: Decoding
    source: str = ENGLISH
    # Temperatures that calibrate the probabilities: by language, and under "" for any other.
    temperatures: Mapping[str, float] = field(default_factory=dict)
    exact: bool = False  # whether to run the classifiers as they were scored, not in int8

    def __post_init__(self) -> None:
        self.too_long = 0  # the number of texts so far that a classifier could not read to the end
        self.classifier = cache(lambda name: open_classifier(self.folders[name], self.exact))
        self.engine = cache(lambda way: Engine(find_checkpoint(self.engines[way]), self.runtime))

    def save(self, out: Path, **facts: object) -> None:
        """Copy the models that the kept methods need. A hub engine is only named."""
        methods = [self.method, *self.by_language.values()]
        classifiers = list(dict.fromkeys(name for x in methods for name, _ in votes(x)))
        for name in classifiers:
            shutil.copytree(self.folders[name], out / "classifiers" / name)
        engines: dict[str, str | None] = {way: self.engines[way] for way in engines_of(methods)}
        for way in engines:
            if (folder := Path(self.engines[way])).is_dir():
                engines[way] = None
                (out / way).mkdir()
                for path in filter(Path.is_file, folder.iterdir()):
                    shutil.copyfile(path, out / way / path.name)
        facts |= {name: asdict(getattr(self, name)) for name in ("runtime", "decoding", "sampling")}
        facts |= {name: getattr(self, name) for name in ("by_language", "source", "temperatures")}
        STRATEGY.write(out, method=self.method, classifiers=classifiers, engines=engines, **facts)

    @classmethod
    def load(cls, folder: Path, exact: bool = False) -> Self:
        facts: dict[str, Any] = {"source": ENGLISH, "temperatures": {}}  # before version 3
        facts |= STRATEGY.read(folder)
        if facts["version"] == 1:  # this version stored a single method and no sampling settings
            facts |= {"by_language": {}, "sampling": facts["decoding"]}
            folders = {facts["method"]: folder / "classifier"}
        else:
            folders = {method: folder / "classifiers" / method for method in facts["classifiers"]}
        return cls(
            folders=folders,
            engines={way: name or str(folder / way) for way, name in facts["engines"].items()},
            runtime=Runtime(**facts["runtime"]),
            decoding=Decoding(**facts["decoding"]),
            sampling=Decoding(**facts["sampling"]),
            exact=exact,
            **{key: facts[key] for key in ("method", "by_language", "source", "temperatures")},
        )

    @property
    def needs_language(self) -> bool:
        """Say whether a text's language can change its predicted label."""
        return bool(self.engines) or len({self.method, *self.by_language.values()}) > 1

    def method_for(self, language: str) -> str:
        return self.by_language.get(language, self.method)

    def serves(self, language: str) -> bool:
        ways = [] if language == self.source else engines_of([self.method_for(language)])
        return all(self.engine(way).serves(language, self.source) for way in ways)

    def translated(self, language: str, way: str, examples: list[Example]) -> list[Example]:
        if way == ORIGINAL:
            return examples
        split = TaskSplit("", "test", language, way, self.source)
        engine = self.engine(split.method.engine)
        translate = ExampleTranslator(engine, self.decoding, self.sampling)
        return translate(split, examples, partial(self.translated, language, VANILLA)).examples

    def _in_language(self, examples: list[Example], language: str) -> Iterator[Probabilities]:
        found, too_long = [], set()
        for name, way in votes(self.method_for(language), language == self.source):
            classifier, inputs = self.classifier(name), self.translated(language, way, examples)
            found.append(classifier.probabilities(inputs, BATCH))
            too_long |= {place for place, x in enumerate(inputs) if classifier.too_long(x)}
        self.too_long += len(too_long)
        temperature = self.temperatures.get(language, self.temperatures.get(""))
        means = map(mean, zip(*found, strict=True))
        return (tempered(x, temperature) for x in means) if temperature else means

    def probabilities(
        self, examples: Sequence[Example], languages: Sequence[str]
    ) -> list[Probabilities]:
        groups = defaultdict(list)
        for example, language in zip(examples, languages, strict=True):
            groups[language].append(example)
        found = {language: self._in_language(group, language) for language, group in groups.items()}
        return [next(found[language]) for language in languages]
