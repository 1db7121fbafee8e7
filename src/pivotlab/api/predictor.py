"""Labelling new text with the strategies that `compare` kept."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from heapq import nlargest
from itertools import count
from pathlib import Path
from typing import Any

from pivotlab.classification.data.examples import Example, all_fields
from pivotlab.classification.data.user.examples import Columns, naming_columns
from pivotlab.classification.serving.deployment import STRATEGY, Deployment
from pivotlab.core.cells import as_text
from pivotlab.core.errors import PivotlabError, UntranslatedError
from pivotlab.core.files import UTF8
from pivotlab.core.sampling import chunks
from pivotlab.core.varieties import any_language, find_group, language_tag
from pivotlab.engines.decoding import EngineName, engine_list
from pivotlab.engines.jobs import TranslationJob
from pivotlab.engines.missing import allowing_missing, try_all
from pivotlab.runtime.console import log, progress
from pivotlab.translation.scoring.detection.identifiers import Identifier
from pivotlab.userfiles.in_memory import as_table
from pivotlab.userfiles.output import output_file, write_rows
from pivotlab.userfiles.run_folder import result_files
from pivotlab.userfiles.tables import Row, Table, comma_list
from pivotlab.userfiles.texts import CHUNK, open_texts, rereadable

# A list of examples or of rows as dictionaries, a dictionary of columns, or a DataFrame.
Texts = Iterable[str | Sequence[str] | Mapping[str, Any]] | Mapping[str, Any]
Languages = str | Iterable[str | None] | None  # one for all examples, or one for each


@dataclass(frozen=True)
class Prediction:
    """The predicted label of a text, its probability, and the text's given or identified language.

    For multiple choice, `label` is the chosen candidate's text. It is None for an empty text, for
    one that got no translation or is identified as a language that the engine cannot translate,
    and below `min_probability`.
    """

    label: str | None
    probability: float | None
    language: str | None


class Predictor:
    """Labels new text with the strategy that `compare` saved for the text's language.

    `run` is the output folder of `compare`. Each of its models is loaded once, when a text needs
    it. `detector` replaces the default language identifier with lid218e or a fastText file. With
    `exact`, classifiers run as they were scored, and not as their faster int8 copies. `engine`
    gives again each engine file or function that the kept methods translate with.
    """

    def __init__(
        self,
        run: str | Path,
        *,
        detector: str | Path | None = None,
        exact: bool = False,
        engine: EngineName | Sequence[EngineName] = (),
    ) -> None:
        if not (folder := Path(run, "model")).is_dir():
            raise PivotlabError(f"{run} is not the --out folder of a finished `pivotlab compare`")
        facts, self._run = STRATEGY.read(folder), folder
        self._columns, self._languages = (
            Columns(**facts["columns"]),
            list(map(language_tag, facts["languages"])),
        )
        self._tested = list(map(language_tag, facts.get("tested", facts["languages"])))
        self._strategy, self._detector = (
            Deployment.load(folder, exact, engine_list(engine)),
            detector,
        )

    def predict(
        self, texts: Texts, language: Languages = None, *, min_probability: float = 0
    ) -> list[Prediction]:
        """Return a prediction for each example, identifying its language unless one is given.

        An example is a text, a pair of texts, or a question's texts followed by its candidates.
        `texts` may also be a DataFrame, a dictionary of columns or a list of dictionaries, with the
        columns that `compare` was given. `language` is one language, or a list with one for each
        example. A row's language column takes precedence over it.
        """
        return [x[0] for x in self.top(texts, 1, language, min_probability=min_probability)]

    def top(
        self, texts: Texts, n: int, language: Languages = None, *, min_probability: float = 0
    ) -> list[list[Prediction]]:
        """Return each example's `n` likeliest labels, or all if it has fewer, best first."""
        _require_limits(n, min_probability)
        examples, named = self._read(texts)
        given = _for_each(language, len(examples))
        codes = [find_group(x or y, self._languages) for x, y in zip(named, given, strict=True)]
        self._require({x for x, y in zip(codes, examples, strict=True) if y}, min_probability)
        found, untranslated = self._predict(examples, codes, n, min_probability)
        self._warn_of_faults()
        if untranslated:
            log.warning("%s", _without_translation([f"text {x + 1}" for x in untranslated]))
        return found

    def predict_file(
        self,
        file: str | Path,
        out: str | Path | None = None,
        *,
        source: str | None = None,
        text: str | Sequence[str] | None = None,
        choices: str | Sequence[str] | None = None,
        language_column: str | None = None,
        top: int = 1,
        min_probability: float = 0,
        encoding: str = UTF8,
        dry_run: bool = False,
    ) -> None:
        """Write the file's rows with a prediction added, to `out` or to standard output.

        Columns have the names that `compare` was given, unless others are given here. `top` adds
        the next likeliest labels. A label below `min_probability` is left empty. A dry run only
        checks the file, and lists what saved translations lack. If a row needs a translation and
        gets none, it has no prediction, and an `UntranslatedError` follows the output.
        """
        _require_limits(top, min_probability)
        names: dict[str, Any] = {"text": text, "choices": choices, "language": language_column}
        trained = self._columns
        columns = replace(
            trained, label="", **{key: value for key, value in names.items() if value}
        )
        shapes = {(len(comma_list(x.text)), bool(x.choices)) for x in (trained, columns)}
        if len(shapes) > 1:
            raise PivotlabError(
                f"This run's examples have the fields {', '.join(trained.fields)}. "
                "Name matching columns with --text and --choices"
            )

        def language_of(row: Row) -> str:
            return find_group(columns.language_of(row) or source or "", self._languages)

        with rereadable(Path(file)) as path:
            with naming_columns():
                table = open_texts(
                    path, [*columns.fields, *filter(None, [language_column])], encoding
                )
            languages = Counter(language_of(row) if columns.example(row) else None for row in table)
            destination = output_file(out, languages.total(), path, self._inputs())
            self._require({code for code in languages if code is not None}, min_probability)
            possible = {code for code in languages if code}
            if "" in languages:  # such a row may turn out to be in any of the run's languages
                possible.update(self._languages)

            def require_saved(rows: Sequence[Row]) -> None:
                self._require_saved(list(map(columns.example, rows)), list(map(language_of, rows)))

            if any(map(self._strategy.is_fixed, possible)):
                with allowing_missing(dry_run):
                    try_all(require_saved, chunks(table, CHUNK))
            if dry_run:
                return
            ranks = ["", *(f"_top{rank}" for rank in range(2, top + 1))]
            added = [_free(table, x + y) for y in ranks for x in ("prediction", "probability")]
            if "" in languages:
                added.append(_free(table, "language", "identified_language"))
            seen, unserved = Counter[str | None](), Counter[str | None]()
            untranslated: list[str] = []

            def rows() -> Iterator[list[object]]:
                with progress("Predicting", languages.total()) as bar:
                    for chunk in chunks(table, CHUNK):
                        given = list(map(language_of, chunk))
                        examples = list(map(columns.example, chunk))
                        found, failed = self._predict(examples, given, top, min_probability)
                        untranslated.extend(chunk[place].place for place in failed)
                        for place, best in enumerate(found):
                            if best[0].probability is not None:
                                seen[best[0].language] += 1
                            elif place not in failed:
                                unserved[best[0].language] += 1
                        for row, named, best in zip(chunk, given, found, strict=True):
                            values = [y for x in best for y in (x.label, x.probability)]
                            values += [None] * (2 * top - len(values))
                            values.append(None if named else best[0].language)
                            yield [*row.values, *values[: len(added)]]
                        bar.update(len(chunk))

            write_rows(destination, table, added, rows(), numbers=added[1 : 2 * top : 2])

        self._warn_of_faults()
        if empty := unserved.pop(None, 0):
            log.warning("%d rows have no text, and so no prediction", empty)
        untested = Counter({code: n for code, n in seen.items() if code not in self._tested})
        for counts, remark in (
            (unserved, "have no prediction: the engine lacks the language that they seem to be in"),
            (untested, "are in languages that `compare` did not test"),
        ):
            if counts:
                listed = ", ".join(f"{code} {n}" for code, n in counts.most_common(8))
                log.warning("%d rows %s (%s)", counts.total(), remark, listed)
        if untranslated:
            raise UntranslatedError(_without_translation(untranslated))

    def _inputs(self) -> list[object]:
        """Return what no output may replace: the run's own files, the engines' and the detector."""
        run = [self._run, result_files(self._run.parent)]
        return [run, self._strategy.engine_files, self._detector]

    @cached_property
    def _identifier(self) -> Identifier:
        from pivotlab.translation.scoring.detection.building import choose_identifier

        return choose_identifier(self._detector, self._languages)

    def _read(self, texts: Any) -> tuple[list[Example | None], list[str]]:
        """Return the examples, and the language that each one's row names, if it names one."""
        if not (isinstance(texts, Mapping) or hasattr(texts, "columns")):
            texts = [texts] if isinstance(texts, str) else list(texts)
            if not any(isinstance(item, Mapping) for item in texts):
                return list(map(self._example, texts)), [""] * len(texts)
        rows = list(as_table("the texts", texts, self._columns.fields, self._columns.fields))
        return list(map(self._columns.example, rows)), list(map(self._columns.language_of, rows))

    def _example(self, item: str | Sequence[str]) -> Example | None:
        size = len(comma_list(self._columns.text))
        values = item if isinstance(item, Iterable) and not isinstance(item, str) else [item]
        fields = tuple(as_text(value).strip() for value in values)
        if len(fields) < size + 2 if self._columns.choices else len(fields) != size:
            raise PivotlabError(f"Each example needs {', '.join(self._columns.fields)}")
        example = Example("", fields[:size], "", fields[size:])
        return example if example.has_text else None

    def _warn_of_faults(self) -> None:
        if count := self._strategy.too_long:
            log.warning("%d texts are longer than the classifier reads; it saw their start", count)
        self._strategy.too_long = 0

    def _require_saved(self, examples: Sequence[Example | None], given: Sequence[str]) -> None:
        """Raise one error for all the examples' texts that saved translations lack."""
        strategy, languages = self._strategy, self._identified(examples, given)

        def require(language: str) -> None:
            in_language = [examples[place] for place in languages if languages[place] == language]
            job = TranslationJob(all_fields(filter(None, in_language)), language, strategy.source)
            try_all(
                lambda engine: engine.require_saved(job, strategy.decoding),
                strategy.engines_for(language),
            )

        try_all(require, filter(strategy.serves, dict.fromkeys(languages.values())))

    def _identified(
        self, examples: Sequence[Example | None], given: Sequence[str]
    ) -> dict[int, str]:
        """Return the language of each example that is not empty, by its place."""
        languages = {place: given[place] for place, example in enumerate(examples) if example}
        if unnamed := {n: x for n, x in enumerate(examples) if x and not given[n]}:
            found = self._identifier.languages([" ".join(x.fields) for x in unnamed.values()])
            languages |= {place: code or "" for place, code in zip(unnamed, found, strict=True)}
        return languages

    def _require(self, languages: set[str], min_probability: float) -> None:
        """Check that each language can be translated if needed, or, if it is "", identified."""
        if lacking := sorted(x for x in languages if x and not self._strategy.serves(x)):
            raise PivotlabError(
                f"This run keeps {self._strategy.method_for(lacking[0])}, and its engine does not "
                f"translate {', '.join(lacking)}"
            )
        for engine in {x for code in languages if code for x in self._strategy.engines_for(code)}:
            own = (x for x in languages if x and engine in self._strategy.engines_for(x))
            engine.require((code, self._strategy.source) for code in own)
        if "" in languages:
            self._require_identifiable(min_probability)

    def _require_identifiable(self, min_probability: float) -> None:
        """Refuse to identify languages if mistaking a tested one would change a row's label."""
        known, strategy = self._identifier.known, self._strategy
        unknown = [code for code in self._languages if code not in known]
        if not unknown:
            return
        # A variety such as pt-BR is taken for its language, and any other for whatever is known.
        mistakes = [
            (code, other)
            for code in unknown
            for other in ([any_language(code)] if any_language(code) in known else known)
        ]
        same_labels = all(strategy.labels_alike(x, y) for x, y in mistakes)
        same_probabilities = all(
            strategy.temperature_for(x) == strategy.temperature_for(y) for x, y in mistakes
        )
        fault = f"{', '.join(sorted(unknown))} cannot be identified"
        advice = "Give a language column, --from or --detector"
        if not same_labels:
            raise PivotlabError(f"{fault}. {advice}")
        if same_probabilities:
            log.warning("%s, so such rows get another language's name beside their label", fault)
        elif min_probability:
            raise PivotlabError(
                f"{fault}, and --min-probability needs each row's language, because probabilities "
                f"are calibrated for each language. {advice}"
            )
        else:
            log.warning(
                "%s. Such rows get the same label, but a probability that is calibrated for "
                "another language. %s",
                fault,
                advice,
            )

    def _predict(
        self, examples: Sequence[Example | None], given: Sequence[str], top: int, least: float
    ) -> tuple[list[list[Prediction]], list[int]]:
        """Return each example's predictions, and the places of those that got no translation."""
        present = {place: example for place, example in enumerate(examples) if example}
        languages = self._identified(examples, given)
        possible = set(filter(self._strategy.serves, set(languages.values())))
        served = [place for place in present if languages[place] in possible]
        chances = self._strategy.probabilities(
            [present[place] for place in served], [languages[place] for place in served]
        )
        results = [[Prediction(None, None, languages.get(place))] for place in range(len(examples))]
        untranslated = []
        for place, chance in zip(served, chances, strict=True):
            if chance is None:
                untranslated.append(place)
                continue
            results[place], choices = [], present[place].choices
            for key in nlargest(top, chance, key=chance.__getitem__):
                label, probability = choices[int(key)] if choices else key, round(chance[key], 4)
                shown = label if probability >= least else None
                results[place].append(Prediction(shown, probability, languages[place]))
        return results, untranslated


def _without_translation(places: list[str]) -> str:
    return f"The engine gave no translation, so there is no prediction, for {', '.join(places)}"


def _for_each(language: Languages, examples: int) -> list[str]:
    """Return the language that the caller gave for each example, which is empty if none was."""
    if language is None or isinstance(language, str):
        return [language or ""] * examples
    given = [as_text(code).strip() for code in language]
    if len(given) != examples:
        raise PivotlabError(
            f"There are {len(given)} languages for {examples} examples. Give one language for "
            "all examples, or one for each"
        )
    return given


def _require_limits(top: int, min_probability: float) -> None:
    if top < 1 or not 0 <= min_probability <= 1:
        raise PivotlabError("--top must be at least 1, and --min-probability between 0 and 1")


def _free(table: Table, *names: str) -> str:
    """Return the first of `names` that is not a column of the table, or else a numbered one."""
    numbered = (f"{names[-1]}_{number}" for number in count(2))
    return next(name for group in (names, numbered) for name in group if name not in table)
