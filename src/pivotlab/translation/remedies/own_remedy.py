"""The remedies that a user adds, and the view of a translation model that they work with."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from typing import Any, TypeVar, overload

from pivotlab.core.controls import CONTROLS
from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import stream_parallel, write_lines
from pivotlab.core.languages import ENGLISH
from pivotlab.core.scratch import scratch_folder
from pivotlab.core.settings import Positive, Share, validate
from pivotlab.engines.checkpoints.engine import ModelEngine
from pivotlab.engines.decoding import Decoding, TranslateFunction
from pivotlab.engines.engine import Engine
from pivotlab.engines.jobs import Advance, Direction, Translation, TranslationJob
from pivotlab.engines.model.conventions import detokenise, match_key
from pivotlab.engines.spreading import spread
from pivotlab.runtime.additions import defined_at, register, require_parameters
from pivotlab.runtime.console import log
from pivotlab.translation.corpus.layout import read_testset, sides
from pivotlab.translation.remedies.baseline import Baseline, Candidate, TrainingCost
from pivotlab.translation.remedies.registry import REMEDIES, Remedy, RemedySettings
from pivotlab.translation.train.settings import DataSettings
from pivotlab.translation.train.starts import Continued, Finetuned

Function = TypeVar("Function", bound=Callable[..., Any])


@overload
def add_remedy(function: Function) -> Function: ...


@overload
def add_remedy(*, passes: int | None = None) -> Callable[[Function], Function]: ...


def add_remedy(function: Any = None, *, passes: int | None = None) -> Any:
    """Add a remedy, which runs if `remedies.run` has the function's name.

    The function takes the baseline `Model`, and then any options. It returns another `Model`, a
    function `(texts, source, target)` that translates, or a dictionary of either, from which
    validation chooses. `passes` is how often such a function runs a model for each sentence.
    """

    def add(function: Function) -> Function:
        require_parameters(function, "the baseline model")
        name = function.__name__

        def candidates(options: Mapping[str, Any], baseline: Baseline) -> Iterator[Candidate]:
            found = function(Model(_Study(name, baseline), baseline.engine), **options)
            systems = found if isinstance(found, dict) and found else {"": found}
            for setting, system in systems.items():
                if isinstance(system, Model):
                    yield Candidate(system._engine, str(setting), system._cost)
                elif callable(system):
                    yield Candidate(
                        _OwnDecoder(name, system, baseline.engine, passes), str(setting)
                    )
                else:
                    raise PivotlabError(
                        f"{defined_at(function)} must return a model, a function that translates, "
                        f"or a dictionary of those, and not {system!r:.60}"
                    )

        reserved = [
            *CONTROLS,
            *dir(RemedySettings),
            *(field.name for field in fields(RemedySettings)),
        ]
        remedy = Remedy(_description(function), candidates, own=function)
        register("remedy", REMEDIES, name, remedy, reserved)
        return function

    return add if function is None else add(function)


def _description(function: Callable[..., Any]) -> str:
    """Make the docstring's first paragraph into words that can follow the remedy's name."""
    summary = " ".join((inspect.getdoc(function) or "").partition("\n\n")[0].split())
    return f"was added for this study. {summary}".rstrip()


@dataclass
class _Study:
    """What all the models of one remedy share."""

    remedy: str
    baseline: Baseline
    trained: int = 0  # the models so far, whose training curves are numbered


class Model:
    """A trained translation model, as a remedy of the user's sees it. All text is untokenised."""

    def __init__(
        self, study: _Study, engine: ModelEngine, cost: TrainingCost | None = None
    ) -> None:
        self._study = study
        self._baseline = study.baseline
        self._engine = engine
        self._cost = cost or TrainingCost()
        self.languages: list[str] = list(study.baseline.corpus_facts["pairs"])  # besides English
        self.seed = study.baseline.train.data.seed

    def training_pairs(self, language: str) -> Iterator[tuple[str, str]]:
        """Yield a language's training pairs, with English first, in the corpus's random order."""
        if language not in self.languages:
            raise PivotlabError(f"{self._study.remedy}: the corpus has no pairs in {language!r}")
        convention = self._baseline.corpus_facts["convention"]
        files = sides(self._baseline.data / "corpus" / "train", language)
        for english, other in stream_parallel(*files):
            yield detokenise(english, ENGLISH, convention), detokenise(other, language, convention)

    def translate(
        self, texts: Iterable[str], source: str, target: str, **decoding: object
    ) -> list[str]:
        """Translate with the settings of `translate.decoding`, but for those that are given."""
        if isinstance(texts, str):
            raise PivotlabError(f"{self._study.remedy}: translate takes a list of texts")
        engine = self._engine
        changed = asdict(self._baseline.translate.decoding) | decoding
        settings = validate(Decoding, changed, f"{self._study.remedy}: translate")
        (translations,) = spread(
            engine,
            f"Translating {source}-{target} for {self._study.remedy}",
            lambda job: engine.translate([job], settings)[0].texts,
            [TranslationJob(list(texts), source, target)],
            size=lambda job: len(job.texts),
            directions=lambda job: [job.direction],
        )
        return translations

    def retrained(self, **data: object) -> "Model":
        """Train the baseline again from its start, with some settings of `train.data` changed."""
        train = self._baseline.train
        start, settings = train.starts[self._baseline.name], self._data_settings(data)
        if isinstance(start, Finetuned) and "tag" in data:
            raise PivotlabError(f"{self._study.remedy}: mBART50 keeps the tags that it has")
        engine = self._baseline.trained(self._next_name(), start, settings, train.recipe)
        return Model(self._study, engine)

    def finetuned(
        self,
        pairs: Iterable[tuple[str, str, str, str]],
        *,
        steps: int,
        learning_rate: float,
        share: float = 0.5,
        synthetic: bool = True,
        **data: object,
    ) -> "Model":
        """Train this model further, with `share` of the examples from new pairs.

        A pair is the source and the target language, and then their texts. The learning rate warms
        up for a tenth of the steps, and falls linearly. `data` changes settings of `train.data`.
        """
        baseline, remedy = self._baseline, self._study.remedy
        if "tag" in data:
            raise PivotlabError(f"{remedy}: a trained model keeps the position of its tag")
        settings = self._data_settings({**data, "steps": steps})
        recipe = replace(
            baseline.train.recipe,
            learning_rate=validate(Positive, learning_rate, f"{remedy}: learning_rate"),
            schedule="linear",
            warmup=steps // 10,
        )
        share = validate(Share, share, f"{remedy}: share")
        rows = self._tokenised(pairs)
        positions = baseline.train.starts[baseline.name].positions
        with scratch_folder(baseline.data) as scratch:  # visible to other nodes
            path = scratch / "pairs.tsv"
            write_lines(path, ("\t".join(row) for row in rows))
            start = Continued(self._engine.checkpoint.folder, positions, path, share)
            engine = baseline.trained(self._next_name(), start, settings, recipe)
        cost = replace(self._cost, updates=self._cost.updates + steps)
        if synthetic:
            cost = replace(cost, synthetic_pairs=cost.synthetic_pairs + len(rows))
        else:
            cost = replace(cost, real_pairs=cost.real_pairs + len(rows))
        return Model(self._study, engine, cost)

    def _next_name(self) -> str:
        self._study.trained += 1
        return f"{self._study.remedy}.{self._study.trained}"

    def _data_settings(self, changes: Mapping[str, object]) -> DataSettings:
        changed = {**asdict(self._baseline.train.data), **changes}
        return validate(DataSettings, changed, f"{self._study.remedy}: train.data")

    def _tokenised(self, pairs: Iterable[tuple[str, str, str, str]]) -> list[list[str]]:
        """Tokenise the pairs, without those that have an empty, a validation or a test sentence."""
        baseline, remedy = self._baseline, self._study.remedy
        held_out = {language: {""} for language in [ENGLISH, *self.languages]}
        for split in ("valid", "test"):
            for language, lines in read_testset(baseline.data / "testsets", split).items():
                held_out.setdefault(language, {""}).update(map(match_key, lines))
        rows, left_out = [], 0
        for pair in pairs:
            if len(pair) != 4 or not {*pair[:2]} <= {ENGLISH, *self.languages}:
                raise PivotlabError(
                    f"{remedy}: a pair is two of the corpus's languages and then their two texts, "
                    f"not {pair!r:.80}"
                )
            texts = list(zip(pair[2:], pair[:2], strict=True))
            if any(match_key(text) in held_out[language] for text, language in texts):
                left_out += 1
                continue
            tokens = [baseline.tokenise(" ".join(text.split()), code) for text, code in texts]
            rows.append([*pair[:2], *tokens])
        if left_out:
            log.warning(
                "%s: %d pairs are left out, as a side is empty or in the validation or test set",
                remedy,
                left_out,
            )
        if not rows:
            raise PivotlabError(f"{remedy}: there are no pairs to train on")
        return rows


class _OwnDecoder(Engine):
    """A function of the user's, which translates the baseline's directions where models run."""

    def __init__(
        self, name: str, function: TranslateFunction, baseline: ModelEngine, passes: int | None
    ) -> None:
        self.name = name
        self.revision = baseline.revision
        self.passes = passes  # type: ignore[assignment]  # unknown, unless the user has said
        self._function = function
        self._baseline = baseline

    def knows(self, source: str, target: str) -> bool:
        return self._baseline.knows(source, target)

    def engines_for(self, directions: Iterable[Direction]) -> list[Engine]:
        return self._baseline.engines_for(directions)

    def translate(
        self,
        jobs: Sequence[TranslationJob],
        decoding: Decoding,
        advance: Advance = lambda texts: None,
    ) -> list[Translation]:
        results = []
        for job in jobs:
            found: object = self._function(list(job.texts), job.source, job.target)
            texts = list(found) if isinstance(found, list | tuple) else []
            if len(texts) != len(job.texts) or not all(isinstance(text, str) for text in texts):
                raise PivotlabError(
                    f"The function that {self.name} returned was given {len(job.texts)} texts in "
                    f"{job.source}-{job.target}, and must return a list of as many strings"
                )
            results.append(Translation([" ".join(text.splitlines()) for text in texts]))
            advance(len(texts))
        return results

    def close(self) -> None:
        self._baseline.close()

    def describe(self) -> dict[str, object]:
        return self._baseline.describe()
