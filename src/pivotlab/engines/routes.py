"""An engine that hands each direction to another, chosen by the language that is not the pivot."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from pivotlab.core.digests import digest
from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import matching_paths
from pivotlab.core.languages import ENGLISH, Code, parse_tag
from pivotlab.core.varieties import any_language, find_group, language_tag
from pivotlab.engines.checkpoints.engine import ModelEngine
from pivotlab.engines.decoding import Decoding
from pivotlab.engines.engine import Engine, is_same_language
from pivotlab.engines.files import EngineFile, LanguageSettings
from pivotlab.engines.jobs import Advance, Direction, Translation, TranslationJob
from pivotlab.engines.missing import try_all
from pivotlab.runtime.checkpoints import UnavailableError
from pivotlab.runtime.console import log

DEFAULT = "default"
MOST_LOADED = 4  # the number of engines whose models stay in memory


def is_template(name: object) -> bool:
    """Say whether a name, such as `opus-mt-{source}-{target}`, varies with the direction."""
    return isinstance(name, str) and ("{source}" in name or "{target}" in name)


class RoutesSettings(LanguageSettings):
    routes: dict[str, str | dict[str, Any]]  # by language; each an engine's name, or its keys
    pivot: Code = ENGLISH

    def __post_init__(self) -> None:
        super().__post_init__()
        for key in self.routes:
            if key.lower() != DEFAULT and not parse_tag(key):
                raise ValueError(f"routes: {key!r} is neither a language nor `{DEFAULT}`")
        if len(set(map(language_tag, self.routes))) < len(self.routes):
            raise ValueError("routes names a language twice")


class Routes(Engine):
    """A direction goes to its language's engine or, if that does not serve it, to the default."""

    def __init__(self, file: EngineFile) -> None:
        self.name = file.name
        self._file = file
        self._settings = file.settings(RoutesSettings)
        self._routes = {language_tag(key): given for key, given in self._settings.routes.items()}
        self._opened: dict[str, Engine | None] = {}
        self._used: list[Engine] = []  # the most recently used is last
        self._is_timed = False
        named = [self._open(given) for given in self._routes.values() if not is_template(given)]
        self.revision = digest(self._settings, [engine.revision for engine in named if engine])

    def __getstate__(self) -> dict[str, Any]:
        """Pickle only the models, so that a job uses the same revisions. It reopens the rest."""
        models = {
            key: engine
            for key, engine in self._opened.items()
            if isinstance(engine, ModelEngine | Routes | None)
        }
        return {**vars(self), "_opened": models, "_used": []}

    def files(self) -> list[Path]:
        found = super().files()
        for given in self._routes.values():
            if isinstance(given, str) and is_template(given):
                for path in matching_paths(self._file.folder, given):
                    found.append(path)
                    with suppress(PivotlabError):  # a file may match without being an engine
                        found += self._file.open(str(path.absolute())).files()
            elif engine := self._open(given):
                found += engine.files()
        return found

    def knows(self, source: str, target: str) -> bool:
        return self.route(source, target) is not self

    def route(self, source: str, target: str) -> Engine:
        """Return the engine for a direction, or this one if there is none."""
        settings = self._settings
        if is_same_language(source, target) or not settings.allows(source, target):
            return self
        keys = [
            find_group(language, self._routes)
            for language in (source, target)
            if any_language(language) != settings.pivot
        ]
        for key in [*keys, DEFAULT]:
            if key not in self._routes:
                continue
            given = self._routes[key]
            filled = settings.fill(given, source, target) if isinstance(given, str) else given
            engine = self._open(filled, optional=is_template(given))
            if engine and engine.serves(source, target):
                return engine.route(source, target)
        return self

    def require(self, directions: Iterable[Direction], sampling: bool = False) -> None:
        directions = list(directions)
        super().require(directions)
        by_engine = defaultdict[Engine, list[Direction]](list)
        for direction in directions:
            if self.knows(*direction):
                by_engine[self.route(*direction)].append(direction)
        for engine, its_directions in by_engine.items():
            engine.require(its_directions, sampling)

    def translate(
        self,
        jobs: Sequence[TranslationJob],
        decoding: Decoding,
        advance: Advance = lambda texts: None,
    ) -> list[Translation]:
        self.require((job.direction for job in jobs), sampling=decoding.top_p is not None)
        by_engine = defaultdict[Engine, list[int]](list)
        for index, job in enumerate(jobs):
            by_engine[self.route(*job.direction)].append(index)
        results: dict[int, Translation] = {}

        def translate_with(engine: Engine) -> None:
            indices = by_engine[engine]
            own_jobs = [jobs[index] for index in indices]
            if engine is self:  # between regions of one language
                translations = [Translation(list(job.texts)) for job in own_jobs]
            else:
                before = engine.recalled_seconds
                translations = self._use(engine).translate(own_jobs, decoding, advance)
                self.recalled_seconds += engine.recalled_seconds - before
            results.update(zip(indices, translations, strict=True))

        # Saved translations come first, so that no long or paid work precedes their error.
        try_all(translate_with, [engine for engine in by_engine if engine.is_saved])
        for engine in by_engine:
            if not engine.is_saved:
                translate_with(engine)
        return [results[index] for index in range(len(jobs))]

    def start_timing(self) -> None:
        self._is_timed = True

    def close(self) -> None:
        while self._used:
            self._used.pop().close()

    def _open(self, given: str | Mapping[str, Any], optional: bool = False) -> Engine | None:
        """Open an engine once. An `optional` one, which a template names, need not exist."""
        key = digest(given)
        if key not in self._opened:
            try:
                self._opened[key] = self._file.open(given)
            except UnavailableError as error:
                if not optional:
                    raise
                log.warning("%s", error)
                self._opened[key] = None
        return self._opened[key]

    def _use(self, engine: Engine) -> Engine:
        """Note that an engine is about to run, and unload the one that has been idle longest."""
        self._used = [*(other for other in self._used if other is not engine), engine]
        if len(self._used) > MOST_LOADED:
            self._used.pop(0).close()
        if self._is_timed:
            engine.start_timing()
        return engine
