"""Trained strategies applied to new text. Each model is loaded when a text first needs it."""

import shutil
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cache, partial
from pathlib import Path
from typing import Any, Self

from pivotlab.classification.data.examples import Example, Probabilities
from pivotlab.classification.data.splits import ORIGINAL, VANILLA, TaskSplit
from pivotlab.classification.methods import Method, Vote, with_engine
from pivotlab.classification.probabilities import mean, tempered
from pivotlab.classification.serving.engines import Kept, load_engines, open_kept, save_engine
from pivotlab.classification.serving.export import open_classifier
from pivotlab.classification.strategies import STRATEGIES
from pivotlab.classification.translate.translator import ExampleTranslator
from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import read_json, visible_files
from pivotlab.core.languages import ENGLISH
from pivotlab.core.manifests import MANIFEST, Format
from pivotlab.core.varieties import any_language, language_tag
from pivotlab.engines.decoding import Decoding, EngineName, Runtime
from pivotlab.engines.engine import Engine
from pivotlab.engines.registry import open_engine
from pivotlab.runtime.model_files import require_intact_weights

# Version 4 adds engines that are only named, and methods with an engine. Version 5 adds methods
# with an encoder, and `tested`, the languages that had labelled test data.
STRATEGY = Format("strategy", 5)
BATCH = 32


def engines_of(methods: Iterable[str]) -> list[str]:
    """List the keys of the engines that some methods predict with, each once."""
    keys = []
    for method in methods:
        keys += Method.parse(method).engines
    return list(dict.fromkeys(keys))


@dataclass
class Deployment:
    """The method that is kept for each language, with its classifiers and engines."""

    method: str  # for any language that is not in `by_language`
    by_language: Mapping[str, str]
    folders: Mapping[str, Path]  # the classifiers' folders, by method
    engines: Mapping[str, Kept]  # by the keys of `Method.engines`
    runtime: Runtime
    decoding: Decoding
    sampling: Decoding
    source: str = ENGLISH
    # Temperatures that calibrate the probabilities: by language, and under "" for any other.
    temperatures: Mapping[str, float] = field(default_factory=dict)
    exact: bool = False  # whether to run the classifiers as they were scored, not in int8
    engine_files: Sequence[Path] = ()  # what the engines read that the user has given again

    def __post_init__(self) -> None:
        self.too_long = 0  # the number of texts so far that a classifier could not read to the end
        self.classifier = cache(lambda name: open_classifier(self.folders[name], self.exact))
        self.engine = cache(lambda key: open_kept(self.engines[key], self.runtime))

    def save(self, out: Path, **facts: object) -> None:
        """Copy the models that the kept methods need. A hub engine is only named.

        `facts` are added to the manifest.
        """
        methods = [self.method, *self.by_language.values()]
        classifiers = []
        for method in methods:
            for part in Method.parse(method).parts:
                if str(part) not in classifiers:
                    classifiers.append(str(part))
        for name in classifiers:
            shutil.copytree(self.folders[name], out / "classifiers" / name)
        engines = {key: save_engine(self.engine(key), out / key) for key in engines_of(methods)}
        STRATEGY.write(
            out,
            method=self.method,
            classifiers=classifiers,
            engines=engines,
            **facts,
            runtime=asdict(self.runtime),
            decoding=asdict(self.decoding),
            sampling=asdict(self.sampling),
            by_language=self.by_language,
            source=self.source,
            temperatures=self.temperatures,
            sizes=file_sizes(out),
        )

    @classmethod
    def load(cls, folder: Path, exact: bool = False, engines: Sequence[EngineName] = ()) -> Self:
        """Open a saved strategy. `engines` are those that it only names."""
        facts = STRATEGY.read(folder)
        require_whole(folder, facts.get("sizes"))
        if facts["version"] == 1:  # this version stored a single method and no sampling settings
            facts["by_language"] = {}
            facts["sampling"] = facts["decoding"]
            folders = {facts["method"]: folder / "classifier"}
        else:
            folders = {method: folder / "classifiers" / method for method in facts["classifiers"]}
        runtime = Runtime(**facts["runtime"])
        given = [open_engine(name, runtime) for name in engines]
        return cls(
            method=facts["method"],
            by_language=_by_language_tag(facts["by_language"]),
            folders=folders,
            engines=load_engines(facts["engines"], folder, given),
            runtime=runtime,
            decoding=Decoding(**facts["decoding"]),
            sampling=Decoding(**facts["sampling"]),
            # Versions 1 and 2 have neither a source language nor temperatures.
            source=language_tag(facts.get("source", ENGLISH)),
            temperatures=_by_language_tag(facts.get("temperatures", {})),
            exact=exact,
            engine_files=[path for engine in given for path in engine.files()],
        )

    def labels(self) -> list[str]:
        """List the labels that the classifiers can give, sorted. Multiple choice has none."""
        labels: set[str] = set()
        for folder in self.folders.values():
            if folder.is_dir():  # a user may have removed a model that their texts do not need
                labels.update(read_json(folder / MANIFEST)["labels"] or ())
        return sorted(labels)

    def labels_alike(self, language: str, other: str) -> bool:
        """Say whether a text gets the same label, whichever of two languages it is taken for."""
        method = self.method_for(language)
        if method != self.method_for(other):
            return False
        if any(STRATEGIES[part.strategy].centred for part in Method.parse(method).parts):
            return language == other
        if engines_of([method]):
            return any_language(language) == any_language(other)
        return True

    def temperature_for(self, language: str) -> float | None:
        return self.temperatures.get(language, self.temperatures.get(""))

    def method_for(self, language: str) -> str:
        return self.by_language.get(language, self.method)

    def serves(self, language: str) -> bool:
        return all(engine.serves(language, self.source) for engine in self.engines_for(language))

    def is_fixed(self, language: str) -> bool:
        """Say whether a language's texts are looked up in saved translations."""
        direction = (language, self.source)
        return any(engine.uses_saved([direction]) for engine in self.engines_for(language))

    def engines_for(self, language: str) -> list[Engine]:
        if language == self.source:
            return []
        return [self.engine(key) for key in engines_of([self.method_for(language)])]

    def translated(
        self,
        language: str,
        vote: Vote,
        examples: list[Example],
        untranslated: set[Example] | None = None,
    ) -> list[Example]:
        """Return what a vote's classifier reads. Add the examples that fail to `untranslated`."""
        if vote.translation == ORIGINAL:
            return examples
        split = TaskSplit("", "test", language, vote.translation, self.source)
        engine = self.engine(with_engine(split.kind.engine, vote.engine))
        vanilla = vote._replace(translation=VANILLA)
        fallback = partial(self.translated, language, vanilla, untranslated=untranslated)
        result = ExampleTranslator(engine, self.decoding, self.sampling)(split, examples, fallback)
        if untranslated is not None:
            untranslated.update(result.untranslated)
        return list(result.examples)

    def probabilities(
        self, examples: Sequence[Example], languages: Sequence[str]
    ) -> list[Probabilities | None]:
        """Return each example's probabilities, or None if it needs a translation and got none."""
        groups = defaultdict(list)
        for example, language in zip(examples, languages, strict=True):
            groups[language].append(replace(example, language=language))
        found = {
            language: iter(self._in_language(group, language)) for language, group in groups.items()
        }
        return [next(found[language]) for language in languages]

    def _in_language(self, examples: list[Example], language: str) -> list[Probabilities | None]:
        by_vote = []
        too_long: set[int] = set()
        untranslated: set[Example] = set()
        for vote in Method.parse(self.method_for(language)).votes(language == self.source):
            inputs = self.translated(language, vote, examples, untranslated)
            classifier = self.classifier(vote.classifier)
            by_vote.append(classifier.probabilities(inputs, BATCH))
            for place, example in enumerate(inputs):
                if classifier.too_long(example):
                    too_long.add(place)
        self.too_long += len(too_long)

        temperature = self.temperature_for(language)
        results: list[Probabilities | None] = []
        for example, *votes in zip(examples, *by_vote, strict=True):
            if example in untranslated:
                results.append(None)
            elif temperature:
                results.append(tempered(mean(votes), temperature))
            else:
                results.append(mean(votes))
        return results


def _by_language_tag(stored: Mapping[str, Any]) -> dict[str, Any]:
    """Normalise the keys. A language that the language table lacked was stored as it was spelt."""
    return {language_tag(language): value for language, value in stored.items()}


def file_sizes(folder: Path) -> dict[str, int]:
    files = visible_files(folder, "**/*")
    return {path.relative_to(folder).as_posix(): path.stat().st_size for path in files}


def require_whole(folder: Path, sizes: Mapping[str, int] | None) -> None:
    """Raise an error for a file that is missing, or smaller than `file_sizes` recorded.

    A whole model may be absent, since no text may need it. For a folder that has no recorded
    `sizes`, the JSON files and weights must open, and other files are checked as they load.
    """
    if sizes is None:
        for path in visible_files(folder, "**/*.json"):
            read_json(path)
        for path in visible_files(folder, "**/*.safetensors"):
            require_intact_weights(path.parent, path.name)
        return
    for name, size in sizes.items():
        path = folder / name
        if not path.parent.is_dir():
            continue
        if not path.is_file():
            raise _damaged(path, "it is missing")
        if path.stat().st_size < size:
            raise _damaged(path, f"it has {path.stat().st_size:,} of its {size:,} bytes")


def _damaged(path: Path, reason: str) -> PivotlabError:
    return PivotlabError(
        f"{path} is damaged: {reason}. Copy the run folder again, or run `pivotlab compare` again"
    )
