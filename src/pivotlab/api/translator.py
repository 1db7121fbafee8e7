"""Translating a user's texts and files."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from pivotlab.classification.data.user.examples import naming_columns
from pivotlab.core.cells import as_text, column_key
from pivotlab.core.errors import PivotlabError, UntranslatedError
from pivotlab.core.files import UTF8
from pivotlab.core.manifests import Format
from pivotlab.core.sampling import chunks
from pivotlab.core.varieties import group_names, language_tag, without_region
from pivotlab.engines.decoding import DEFAULT_ENGINE, EngineName, from_options
from pivotlab.engines.engine import Engine
from pivotlab.engines.jobs import Direction, TranslationJob
from pivotlab.engines.missing import allowing_missing, try_all
from pivotlab.engines.registry import open_engine
from pivotlab.engines.text.faults import Faults
from pivotlab.engines.text.spans import code_lines
from pivotlab.runtime.console import log, progress
from pivotlab.translation.remedies.registry import require_decoder, with_remedy
from pivotlab.translation.remedies.settings import WEIGHT
from pivotlab.userfiles.formats import SUFFIXES, sheet_of
from pivotlab.userfiles.output import names_folder, output_file, text_output, write_rows
from pivotlab.userfiles.run_folder import RunFolder
from pivotlab.userfiles.tables import Row, Table, comma_list, is_language_name, language_list
from pivotlab.userfiles.texts import CHUNK, Lines, open_texts, rereadable

TRANSLATED_FILES = Format("translated files", 1)


class Translator:
    """Translates texts and files in any direction of one engine, which is loaded once.

    `model` is a hub id, a folder, an engine file, or a function of texts, source and target. With
    `split`, each line is translated sentence by sentence. `remedy` counters off-target output:
    "pivot", or "contrastive" with the weight `contrast`. With `shortlist`, a model that pivotlab
    trained writes only subwords of the target language and of the source text, which is faster.
    """

    def __init__(
        self,
        model: EngineName = DEFAULT_ENGINE,
        *,
        beam: int = 4,
        split: bool = True,
        backend: str = "ctranslate2",
        precision: str = "float32",
        remedy: str | None = None,
        contrast: float = WEIGHT,
        shortlist: bool = False,
    ) -> None:
        self._model = model
        self._remedy = remedy.lower() if remedy else remedy
        self._contrast = contrast
        require_decoder(self._remedy, contrast)
        self._runtime, self._decoding = from_options(
            backend, precision, beam, split, protect=True, shortlist=shortlist
        )

    def translate(self, texts: Sequence[str], source: str, target: str) -> list[str]:
        """Translate a list of texts, preserving line breaks, indentation and empty texts.

        If any gets no translation, raise an `UntranslatedError` that holds the others.
        """
        if isinstance(texts, str | Mapping) or hasattr(texts, "columns"):
            raise PivotlabError("translate takes a list of texts, not a single string or a table")
        if without_region(source) == without_region(target):
            return list(texts)
        job = TranslationJob(list(texts), language_tag(source), language_tag(target))
        (result,) = self._engine.translate([job], self._decoding)
        faults = Faults(f"Into {without_region(target)}")
        faults.add(job, result, lambda index: f"text {index + 1}")
        faults.warn()
        if faults.untranslated:
            indices = [index for index, counts in result.faults.items() if counts.failed]
            raise UntranslatedError(faults.untranslated, result.texts, sorted(indices))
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
        dry_run: bool = False,
    ) -> None:
        """Translate a file's lines, or the `text` columns of a table, to `out` or standard output.

        With several targets, or a slash at its end, `out` is a folder. A row's language column
        overrides `source`. A dry run only checks the file, and lists what saved translations lack.
        If any line gets no translation, an `UntranslatedError` follows once the output is written.
        """
        # Each target keeps its region for the engine, but is named without it where that is clear.
        targets = {name: tag for tag, name in group_names(language_list(to)).items()}
        columns = comma_list(text)
        if not targets or (len(targets) > 1 and not out):
            raise PivotlabError("Give one language with --to, or several and a folder as --out")
        if not columns:
            raise PivotlabError("Name the column to translate with --text")
        with rereadable(Path(file)) as path:
            with naming_columns():
                table = open_texts(path, columns, encoding)
            texts = _FileTexts(table, columns, language_column, source)
            directions = texts.directions(targets)
            inputs = path, self._model, self._engine.files()
            names = {name: _output_name(path, name) for name in targets}
            run = destination = None
            if out and (len(targets) > 1 or names_folder(out)):
                run = RunFolder(out, "translate", inputs, adds=list(names.values()))
            else:
                destination = output_file(out, texts.row_count, inputs)
                if isinstance(table, Lines) and Path(out or "").suffix.lower() in SUFFIXES:
                    raise PivotlabError(f"{file} is plain text, so --out cannot be a table")
            self._engine.require(directions)
            if self._engine.uses_saved(directions):
                with allowing_missing(dry_run):
                    require = partial(self._engine.require_saved, decoding=self._decoding)
                    try_all(require, texts.jobs(targets.values()))
            if dry_run:
                return
            if texts.code:
                log.info("%d lines are fenced code, and stay as they are", len(texts.code))
            if run:
                with run.writing() as folder:
                    faults = [
                        self._write(texts, name, tag, folder / names[name])
                        for name, tag in targets.items()
                    ]
                    TRANSLATED_FILES.write(folder, command="translate", model=self._engine.name)
            else:
                ((name, tag),) = targets.items()
                faults = [self._write(texts, name, tag, destination)]
        untranslated = [found.untranslated for found in faults if found.untranslated]
        if untranslated:
            kept = "Finished translations are kept, so another run asks only for these."
            raise UntranslatedError(" ".join([*untranslated, kept]))

    @cached_property
    def _engine(self) -> Engine:
        return with_remedy(open_engine(self._model, self._runtime), self._remedy, self._contrast)

    def _write(self, texts: "_FileTexts", name: str, tag: str, out: Path | None) -> Faults:
        """Translate into the language `tag`, which the output calls `name`, and write the rows."""
        faults = Faults(f"Into {name}")

        def rows() -> Iterator[list[object]]:
            with progress(f"Translating into {name}", texts.row_count) as bar:
                for chunk, groups in texts.chunks(tag):
                    for cells in groups:
                        (result,) = self._engine.translate([cells.job], self._decoding)
                        texts.fill(cells, result.texts, name)
                        faults.add(cells.job, result, cells.place)
                    yield from (row.values for row in chunk)
                    bar.update(len(chunk))

        if isinstance(texts.table, Lines):
            with text_output(out) as output:
                output.writelines(f"{line}\n" for (line,) in rows())
        else:
            write_rows(out, texts.table, [], rows())
        faults.warn()
        return faults


@dataclass(frozen=True)
class _Cells:
    """The cells of a chunk that are in one language, and the job that translates them."""

    cells: list[tuple[Row, str]]  # each as its row and column
    job: TranslationJob

    def place(self, index: int) -> str:
        row, _ = self.cells[index]
        return row.place


class _FileTexts:
    """The texts of a user's table or text file as translation jobs, a chunk of rows at a time.

    `source` is the language of the rows whose `language_column` names none.
    """

    def __init__(
        self, table: Table, columns: Sequence[str], language_column: str, source: str | None
    ) -> None:
        self.table = table
        self._columns = columns
        self._language_column = language_column
        self._source = source
        languages = Counter(self._language(row) for row in table)
        self.row_count = languages.total()
        self._sources = [language for language in languages if language]

    @cached_property
    def code(self) -> set[int]:
        """Return the indices of a plain text's lines that are fenced code."""
        if not isinstance(self.table, Lines):
            return set()
        return code_lines(row.values[0] for row in self.table)

    def directions(self, targets: Mapping[str, str]) -> list[Direction]:
        """Return the directions into `targets`, which maps their names to their tags."""
        found = [
            (source, target)
            for source in self._sources
            for target in targets.values()
            if _needs_translating(source, target)
        ]
        if self._sources and not found:
            raise PivotlabError(f"The source and the target are both {next(iter(targets))}")
        return found

    def jobs(self, targets: Iterable[str]) -> Iterator[TranslationJob]:
        for target in targets:
            for _, groups in self.chunks(target):
                yield from (cells.job for cells in groups)

    def chunks(self, target: str) -> Iterator[tuple[list[Row], list[_Cells]]]:
        """Yield the rows in chunks, each with its cells that are not in `target` yet."""
        for chunk in chunks(enumerate(self.table), CHUNK):
            by_source = defaultdict[str, list[tuple[Row, str]]](list)
            for index, row in chunk:
                source = self._language(row)
                if _needs_translating(source, target) and index not in self.code:
                    by_source[source] += [(row, name) for name in self._columns if row[name]]
            groups = []
            for source, cells in by_source.items():
                texts = [self._text(row, column) for row, column in cells]
                groups.append(_Cells(cells, TranslationJob(texts, source, target)))
            yield [row for _, row in chunk], groups

    def fill(self, cells: _Cells, translations: Sequence[str], language: str) -> None:
        """Put translations into their rows, and name their language in the language column."""
        for (row, column), translation in zip(cells.cells, translations, strict=True):
            row.values[self._position(column)] = translation
            if self._language_column in self.table:
                row.values[self._position(self._language_column)] = language

    def _language(self, row: Row) -> str:
        """Return a row's language, or "" if it has no text."""
        if not any(row[name] for name in self._columns):
            return ""
        given = row[self._language_column] or self._source or ""
        tag = language_tag(given)
        if not tag:
            raise row.error("no column gives its language. Give it with --from")
        if not is_language_name(tag):
            raise row.error(f"{given[:40]!r} is not a language")
        return tag

    def _text(self, row: Row, column: str) -> str:
        """Return a cell with the space around it, which `row[column]` leaves out."""
        raw = as_text(row.values[self._position(column)])
        before = raw.removesuffix(raw.lstrip())
        after = raw.removeprefix(raw.rstrip())
        return before + row[column] + after

    def _position(self, column: str) -> int:
        return self.table.keys.index(column_key(column))


def _needs_translating(source: str, target: str) -> bool:
    return bool(source) and without_region(source) != without_region(target)


def _output_name(path: Path, language: str) -> str:
    """Name a file's translation in a folder of several, as in `faq.de.csv`."""
    file, _ = sheet_of(path)
    return f"{file.stem}.{language}{file.suffix or '.txt'}"
