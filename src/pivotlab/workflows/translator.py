"""Translating a user's texts and files."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from functools import cached_property
from pathlib import Path

from pivotlab.classify.user_data.examples import Columns, naming_columns
from pivotlab.core.cells import column_key
from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import UTF8
from pivotlab.core.manifests import Format
from pivotlab.core.sampling import chunks
from pivotlab.core.thresholds import ALARMING
from pivotlab.core.varieties import any_language
from pivotlab.corpus.cleaning import match_key
from pivotlab.engines.decoding import DEFAULT_ENGINE, from_options
from pivotlab.engines.engine import Engine, TranslationJob
from pivotlab.mt.remedies.registry import open_engine, require_decoder
from pivotlab.mt.remedies.settings import WEIGHT
from pivotlab.runtime.checkpoints import find_checkpoint
from pivotlab.runtime.console import log, progress
from pivotlab.userfiles.formats import SUFFIXES, sheet_of
from pivotlab.userfiles.output import names_folder, output_file, text_output, write_rows
from pivotlab.userfiles.run_folder import RunFolder
from pivotlab.userfiles.tables import Row, Table, comma_list, language_list
from pivotlab.userfiles.texts import CHUNK, Lines, open_texts, rereadable

TRANSLATED_FILES = Format("translated files", 1)


class Translator:
    """Translates texts and files in any direction of one model, which is loaded once.

    `model` is a hub id or a folder. With `split`, each line is translated sentence by sentence.
    `remedy` counters off-target output: "pivot", or "contrastive" with the weight `contrast`.
    """

    def __init__(
        self,
        model: str | Path = DEFAULT_ENGINE,
        *,
        beam: int = 4,
        split: bool = True,
        backend: str = "ctranslate2",
        precision: str = "float32",
        remedy: str | None = None,
        contrast: float = WEIGHT,
    ) -> None:
        require_decoder(remedy := remedy and remedy.lower(), contrast)
        self._model, self._remedy = str(model), (remedy, contrast)
        self._runtime, self._decoding = from_options(backend, precision, beam, split)
        self._counts = Counter[str]()

    def translate(self, texts: Sequence[str], source: str, target: str) -> list[str]:
        """Translate a list of texts, preserving line breaks and empty texts."""
        if isinstance(texts, str):
            raise PivotlabError("translate takes a list of texts, not a single string")
        job = TranslationJob(texts, any_language(source), any_language(target))
        if job.source == job.target:
            return list(texts)
        (result,) = self._engine.translate([job], self._decoding)
        copies = sum(match_key(before) == match_key(after) for before, after in result.sentences)
        self._counts.update(asdict(result.counts), copied=copies)
        return result.texts

    def translate_file(
        self,
        file: str | Path,
        out: str | Path | None = None,
        *,
        to: str | Sequence[str],
        source: str | None = None,
        text: str | Sequence[str] = "text",
        language_column: str = "language",
        encoding: str = UTF8,
    ) -> None:
        """Translate a file's lines, or the `text` columns of a table, to `out` or standard output.

        With several targets, or a slash at its end, `out` is a folder. A row's language column
        overrides `source`.
        """
        targets = language_list(to)
        if not targets or not (names := comma_list(text)) or (len(targets) > 1 and not out):
            raise PivotlabError("Give one language with --to, or several and a folder as --out")
        columns = Columns(label="", language=language_column)

        def language(row: Row) -> str:
            if not any(row[name] for name in names):
                return ""
            if not (code := columns.language_of(row) or any_language(source or "")):
                raise row.error("no column gives its language. Give it with --from")
            return code

        with rereadable(Path(file)) as path:
            with naming_columns():
                table = open_texts(path, names, encoding)
            sources = Counter(map(language, table))
            directions = [
                (x, target) for x in sources for target in targets if x not in ("", target)
            ]
            if not directions and set(sources) - {""}:
                raise PivotlabError(f"The source and the target are both {targets[0]}")

            def write(target: str, destination: Path | None) -> None:
                rows = _rows(table, names, language_column, language, target, self, sources.total())
                if isinstance(table, Lines):
                    with text_output(destination) as output:
                        output.writelines(f"{line}\n" for (line,) in rows)
                else:
                    write_rows(destination, table, [], rows)
                self._warn(target)

            if not out or not (len(targets) > 1 or names_folder(out)):
                destination = output_file(out, sources.total(), path, self._model)
                if isinstance(table, Lines) and Path(out or "").suffix.lower() in SUFFIXES:
                    raise PivotlabError(f"{file} is plain text, so --out cannot be a table")
                self._open(weights=False).require(directions)
                write(targets[0], destination)
                return
            named = sheet_of(path)[0]
            files = {x: f"{named.stem}.{x}{named.suffix or '.txt'}" for x in targets}
            run = RunFolder(out, "translate", path, self._model, adds=list(files.values()))
            self._open(weights=False).require(directions)
            with run.writing() as folder:
                for target, name in files.items():
                    write(target, folder / name)
                TRANSLATED_FILES.write(folder, command="translate", model=self._model)

    @cached_property
    def _engine(self) -> Engine:
        return self._open(weights=True)

    def _open(self, weights: bool) -> Engine:
        return open_engine(find_checkpoint(self._model, weights), self._runtime, *self._remedy)

    def _warn(self, target: str) -> None:
        counts, self._counts = self._counts, Counter()
        for key, total, tolerated, fault in (
            ("in_parts", "sentences", 0, "were too long, and translated in parts"),
            ("cut", "sentences", 0, "were stopped at the length limit"),
            ("copied", "sentences", ALARMING, "came back as they were"),
            ("unknown_pieces", "pieces", 0, "are unknown to the model"),
        ):
            if 100 * counts[key] > tolerated * counts[total]:
                log.warning(
                    "Into %s, %d of %d %s %s", target, counts[key], counts[total], total, fault
                )


def _rows(
    table: Table,
    names: list[str],
    language_column: str,
    language: Callable[[Row], str],
    target: str,
    translator: Translator,
    total: int,
) -> Iterator[list[object]]:
    """Yield the table's rows with their texts translated and their language set to `target`."""
    with progress(f"Translating into {target}", total) as bar:
        for chunk in chunks(table, CHUNK):
            cells = defaultdict[str, list[tuple[Row, str]]](list)
            for row in chunk:
                if (source := language(row)) not in ("", target):
                    cells[source] += [(row, name) for name in names if row[name]]
            for source, places in cells.items():
                texts = translator.translate([row[name] for row, name in places], source, target)
                for (row, name), translated in zip(places, texts, strict=True):
                    row.values[table.keys.index(column_key(name))] = translated
                    if language_column in table:
                        row.values[table.keys.index(column_key(language_column))] = target
            yield from (row.values for row in chunk)
            bar.update(len(chunk))
