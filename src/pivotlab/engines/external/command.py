"""A program as an engine. It reads lines on standard input and writes their translations."""

import shutil
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path

from pivotlab.core.errors import PivotlabError
from pivotlab.core.languages import parse_direction
from pivotlab.core.settings import Count, Positive
from pivotlab.engines.decoding import Decoding
from pivotlab.engines.external.requesting import RequestingEngine, RequestSettings
from pivotlab.engines.files import EngineFile, covers
from pivotlab.engines.jobs import Direction


class CommandSettings(RequestSettings):
    command: tuple[str | int | float, ...] | str
    # Apertium, for one, moves words between lines unless a blank line parts them.
    blank_lines: bool = True
    batch: Count = 1000  # texts for one run of the program
    concurrency: Count = 1
    timeout: Positive = 3600  # seconds for one run

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.command, str) or not self.command:
            raise ValueError("command must be a list of arguments, such as [apertium, -u, spa-eng]")


class Command(RequestingEngine):
    def __init__(self, file: EngineFile) -> None:
        self._settings, self._folder = file.settings(CommandSettings), file.folder
        super().__init__(file.name, self._settings)
        self.batch, self.concurrency = self._settings.batch, self._settings.concurrency

    def knows(self, source: str, target: str) -> bool:
        """Go by `directions`, or else by an argument that names a direction, such as `spa-eng`."""
        named = list(filter(None, map(parse_direction, self._arguments((source, target))[1:])))
        if named and not self._settings.directions:
            return any(covers(pair, source, target) for pair in named)
        return super().knows(source, target)

    def require(self, directions: Iterable[Direction], sampling: bool = False) -> None:
        super().require(directions := sorted(set(directions)), sampling)
        seen: dict[tuple[str, ...], Direction] = {}
        for pair in (pair for pair in directions if self.knows(*pair)):
            self._program(pair)
            other = seen.setdefault(tuple(self._arguments(pair)), pair)
            if not (covers(other, *pair) or self._settings.directions):
                raise PivotlabError(
                    f"{self.name} would run the same command for {'-'.join(other)} and "
                    f"{'-'.join(pair)}. Put {{source}} and {{target}} into it, or list what it "
                    f"translates, as in `directions: [{'-'.join(pair)}]`"
                )

    def fingerprint(self, direction: Direction, decoding: Decoding) -> object:
        arguments = self._arguments(direction)
        paths = [
            self._program(direction),
            *(self._folder / x for x in arguments[1:] if len(x) < 250),
        ]
        return [arguments, [path for path in paths if path.is_file()], self._settings.blank_lines]

    def request(self, texts: list[str], direction: Direction, decoding: Decoding) -> Sequence[str]:
        step = 1 + self._settings.blank_lines
        try:
            done = subprocess.run(
                [self._program(direction), *self._arguments(direction)[1:]],
                input=(("\n" * step).join(texts) + "\n").encode(),
                capture_output=True,
                cwd=self._folder,
                timeout=self._settings.timeout,
                check=True,
            )
            lines = done.stdout.decode("utf-8-sig").removesuffix("\n").split("\n")
        except subprocess.TimeoutExpired as error:
            raise PivotlabError(
                f"{self.name}: the command took over {error.timeout:g} s for {len(texts)} texts. "
                "Raise `timeout`, or lower `batch`"
            ) from None
        except subprocess.CalledProcessError as error:
            said = (error.stderr or error.stdout).decode(errors="replace").strip()[-500:]
            raise PivotlabError(
                f"{self.name}: the command ended with the status {error.returncode}. {said}"
            ) from None
        except UnicodeError:
            raise PivotlabError(f"{self.name}: the command's output is not UTF-8") from None
        sent = step * (len(texts) - 1) + 1
        if len(lines) == len(texts) and all(map(str.strip, lines)):  # it skips blank lines
            return lines
        if len(lines) < sent or any(map(str.strip, lines[sent:])):
            raise PivotlabError(
                f"{self.name}: the command was given {sent} lines and wrote {len(lines)}. It must "
                "write one line for each, and nothing else, to standard output"
            )
        return lines[:sent:step]

    def _arguments(self, direction: Direction) -> list[str]:
        return [self._settings.fill(str(x), *direction) for x in self._settings.command]

    def _program(self, direction: Direction) -> Path:
        name = self._arguments(direction)[0]
        beside = (self._folder / Path(name).expanduser()).absolute()
        if not (found := shutil.which(beside if "/" in name else name)):
            raise PivotlabError(f"{self.name}: the program {name} is not found, or cannot be run")
        return Path(found).absolute()
