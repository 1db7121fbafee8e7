"""Monolingual text for back-translation that is in no training, validation or test set."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import stream_lines, visible_files
from pivotlab.core.scratch import scratch_folder
from pivotlab.core.varieties import any_language
from pivotlab.engines.model.conventions import detokenise, in_study_script, match_key
from pivotlab.translation.corpus.building import SOURCES
from pivotlab.translation.corpus.layout import read_testset, sides
from pivotlab.translation.corpus.ordering import in_seeded_order
from pivotlab.translation.corpus.sources.source import ParallelSource
from pivotlab.translation.remedies.baseline import Baseline

FOLDER = Path("inputs", "monolingual")


def own_files(languages: Sequence[str]) -> dict[str, Path]:
    """Return the user's file for each language, reading each to find errors before training."""
    found: dict[str, Path] = {}
    for path in visible_files(FOLDER) if FOLDER.is_dir() else []:
        code = any_language(path.stem)
        if path.suffix.lower() != ".txt" or code not in languages or code in found:
            raise PivotlabError(
                f"{path} must be named like de.txt, one file per language in testsets.languages"
            )
        if not sum(bool(line.strip()) for line in stream_lines(path)):
            raise PivotlabError(f"{path} holds no text")
        found[code] = path
    return found


def monolingual(baseline: Baseline, weak: Sequence[str], lines: int) -> dict[str, list[str]]:
    """Sample unseen lines by language, from the user's file or else from the corpus's sources."""
    languages, corpus = list(baseline.facts["pairs"]), baseline.corpus
    files, sources = own_files(languages), []
    if lines and set(weak) - set(files):
        larger = replace(corpus, quotas={x: corpus.quota(x) + 2 * lines for x in languages})
        sources = [x for name in corpus.sources for x in SOURCES[name](larger, languages)]
    tests = [read_testset(baseline.data / "testsets", split) for split in ("valid", "test")]

    def sample(code: str) -> list[str]:
        used = (sides(baseline.data / "corpus" / split, code)[1] for split in ("train", "valid"))
        known = {"", *(match_key(x) for path in used for x in stream_lines(path))}
        known |= {match_key(x) for test in tests for x in test.get(code, [])}
        read = partial(_rows, code, files.get(code), sources)
        with (
            scratch_folder() as scratch,
            closing(in_seeded_order(read, corpus.seed, 4 * lines, scratch / "order")) as order,
        ):
            texts = (
                detokenise(x.other, code, corpus.convention) if x.source else x.other for x in order
            )
            return list(islice((x for x in texts if match_key(x) not in known), lines))

    return {code: sample(code) if lines else [] for code in dict.fromkeys([*weak, *files])}


def _rows(
    code: str, file: Path | None, sources: list[ParallelSource]
) -> Iterator[tuple[int, str, str]]:
    """Return a language's lines as (is tokenised, empty English side, text) rows."""
    if file:
        return ((0, "", in_study_script(x, code)) for x in stream_lines(file))
    own = (source for source in sources if source.language == code)
    return ((x.tokenised, "", in_study_script(text, code)) for x in own for _, text in x.pairs)
