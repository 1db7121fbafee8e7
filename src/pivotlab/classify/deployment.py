"""Strategies at work on new text: their classifiers, and the engines that translate for them."""

import shutil
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from pivotlab.classify.adapted_copies import by_document
from pivotlab.classify.copies import by_sentence, decoding_of
from pivotlab.classify.ensembles import mean
from pivotlab.classify.examples import Example
from pivotlab.classify.layout import DRAWS, Copy
from pivotlab.classify.probe import WEIGHTS, Probe
from pivotlab.classify.strategies import members
from pivotlab.core import hardware
from pivotlab.core.checkpoints import Checkpoint, find_checkpoint
from pivotlab.core.languages import ENGLISH
from pivotlab.core.manifests import Format
from pivotlab.mt.decoding import Decoding, Runtime
from pivotlab.mt.engine import Engine

if TYPE_CHECKING:
    from pivotlab.classify.classifier import Classifier

STRATEGY = Format("strategy", 2)
VANILLA = "vanilla"
_BATCH = 32


def _engine_of(way: str) -> str:
    return VANILLA if way in DRAWS else way


def engines_of(methods: Iterable[str]) -> list[str]:
    """Those that the methods need for new text. A document may fall back on the vanilla one."""
    ways = [_engine_of(member.test) for method in methods for member in members(method)]
    return list(
        dict.fromkeys(x for x in ways + [VANILLA] * ("document" in ways) if x != "original")
    )


@dataclass
class Deployment:
    method: str  # for any language that has none of its own
    by_language: Mapping[str, str]
    folders: Mapping[str, Path]  # of the classifiers, by method
    checkpoints: Mapping[str, Checkpoint]  # the engines, by way
    runtime: Runtime
    decoding: Decoding
    sampling: Decoding

    def __post_init__(self) -> None:
        self._classifier = cache(self._load)

    def save(self, out: Path, **facts: object) -> None:
        """An engine from the hub is noted with its revision, and any other is copied."""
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
        if facts["version"] == 1:  # one method, which never samples
            facts |= {"by_language": {}, "sampling": facts["decoding"]}
            folders = {facts["method"]: folder / "classifier"}
        else:
            folders = {method: folder / "classifiers" / method for method in facts["classifiers"]}
        engines = {x: find_checkpoint(y or str(folder / x)) for x, y in facts["engines"].items()}
        decodings = (Decoding(**facts[name]) for name in ("decoding", "sampling"))
        choice = facts["method"], facts["by_language"]
        return cls(*choice, folders, engines, Runtime(**facts["runtime"]), *decodings)

    def _load(self, method: str) -> "Classifier | Probe":
        from pivotlab.classify.classifier import Classifier

        if (self.folders[method] / WEIGHTS).is_file():
            return Probe.load(self.folders[method])
        return Classifier.load(self.folders[method]).to(hardware.device())

    @cached_property
    def engines(self) -> dict[str, Engine]:
        return {way: Engine(x, self.runtime) for way, x in self.checkpoints.items()}

    @property
    def needs_language(self) -> bool:
        """Whether a text's language can change its prediction."""
        return bool(self.checkpoints) or len({self.method, *self.by_language.values()}) > 1

    def method_for(self, language: str) -> str:
        return self.by_language.get(language, self.method)

    def serves(self, language: str) -> bool:
        engines = (self.engines[way] for way in engines_of([self.method_for(language)]))
        return language == ENGLISH or all(engine.serves(language, ENGLISH) for engine in engines)

    def _readable(self, examples: list[Example], language: str, way: str) -> list[Example]:
        if way == "original" or language == ENGLISH or not examples:
            return examples
        copy, engine = Copy("", "test", language, way), self.engines[_engine_of(way)]
        decoding = decoding_of(way, self.decoding, self.sampling)
        if way != "document":
            return by_sentence(engine, copy, examples, decoding, lambda texts: None)[0]
        found, _ = by_document(engine, copy, examples, examples, decoding, lambda texts: None)
        failed = [old for old, new in zip(examples, found, strict=True) if old is new]
        spare = iter(self._readable(failed, language, VANILLA))
        return [
            next(spare) if old is new else new for old, new in zip(examples, found, strict=True)
        ]

    def _in_language(self, examples: list[Example], language: str) -> Iterator[dict[str, float]]:
        opinions = [
            self._classifier(x.method).probabilities(
                self._readable(examples, language, x.test), _BATCH
            )
            for x in members(self.method_for(language))
            if language != ENGLISH or x.test not in DRAWS
        ]
        return map(mean, zip(*opinions, strict=True))

    def probabilities(
        self, examples: Sequence[Example], languages: Sequence[str]
    ) -> list[dict[str, float]]:
        groups = defaultdict(list)
        for example, language in zip(examples, languages, strict=True):
            groups[language].append(example)
        found = {language: self._in_language(group, language) for language, group in groups.items()}
        return [next(found[language]) for language in languages]

    def seconds_per_1000(self, examples: Sequence[Example], language: str) -> float:
        """With the models loaded, and nothing taken from the work cache."""
        for engine in self.engines.values():
            engine.generate.caches = False
            engine.generate.load()
        self.probabilities(examples[:1], [language])
        start = time.perf_counter()
        self.probabilities(examples, [language] * len(examples))
        return 1000 * (time.perf_counter() - start) / len(examples)
