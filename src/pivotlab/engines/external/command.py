"""An engine that runs a program, which reads lines and writes their translations."""

import os
import shutil
import signal
import subprocess
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import zip_longest
from pathlib import Path

from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import LANGUAGE_FIELD, matching_paths
from pivotlab.core.settings import Count, Positive
from pivotlab.engines.decoding import Decoding
from pivotlab.engines.external.requesting import RequestingEngine, RequestSettings
from pivotlab.engines.files import EngineFile, covers, directions_among
from pivotlab.engines.jobs import Direction

_LONGEST_NAME = 250  # bytes; the system refuses to look a longer file name up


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
        self._settings = file.settings(CommandSettings)
        self._folder = file.folder
        super().__init__(file.name, self._settings)
        self.batch = self._settings.batch
        self.concurrency = self._settings.concurrency
        self._running: set[subprocess.Popen[bytes]] = set()

    def files(self) -> list[Path]:
        named = _named_files(list(map(str, self._settings.command)))
        # An argument that is only a language or a direction would match any file.
        named = [name for name in named if LANGUAGE_FIELD.sub("", name).strip("-_")]
        paths = (path for name in named for path in matching_paths(self._folder, name))
        return [*super().files(), *filter(Path.is_file, paths)]

    def knows(self, source: str, target: str) -> bool:
        """Go by `directions`, or else by an argument that names a direction, such as `spa-eng`."""
        named = directions_among(self._arguments((source, target))[1:])
        if named and not self._settings.directions:
            return any(covers(pair, source, target) for pair in named)
        return super().knows(source, target)

    def require(self, directions: Iterable[Direction], sampling: bool = False) -> None:
        directions = sorted(set(directions))
        super().require(directions, sampling)
        seen: dict[tuple[str, ...], Direction] = {}
        for pair in directions:
            if not self.knows(*pair):  # two regions of one language
                continue
            self._program(pair)  # raises an error if it is not found
            other = seen.setdefault(tuple(self._arguments(pair)), pair)
            if not (covers(other, *pair) or self._settings.directions):
                raise PivotlabError(
                    f"{self.name} would run the same command for {'-'.join(other)} and "
                    f"{'-'.join(pair)}. Put {{source}} and {{target}} into it, or list what it "
                    f"translates, as in `directions: [{'-'.join(pair)}]`"
                )

    def fingerprint(self, direction: Direction, decoding: Decoding) -> object:
        arguments = self._arguments(direction)
        named = [self._folder / name for name in _named_files(arguments[1:])]
        files = [path for path in (self._program(direction), *named) if path.is_file()]
        return [arguments, files, self._settings.blank_lines]

    def request(self, texts: list[str], direction: Direction, decoding: Decoding) -> Sequence[str]:
        sent = _with_blank_lines(texts) if self._settings.blank_lines else texts
        lines = self._run(sent, direction, len(texts))
        if len(lines) == len(texts) and all(map(str.strip, lines)):  # it skips blank lines
            return lines
        places = [place for place, line in enumerate(sent) if line]
        if len(lines) <= places[-1] or any(map(str.strip, lines[len(sent) :])):
            raise PivotlabError(
                f"{self.name}: the command was given {len(sent)} lines and wrote {len(lines)}. It "
                "must write one line for each, and nothing else, to standard output"
            )
        # A model may make something of a blank line, but it then makes the same of each.
        pairs = zip_longest(sent, lines[: len(sent)], fillvalue="")
        for_blanks = {written.strip() for given, written in pairs if not given}
        if len(for_blanks) > 1:
            raise PivotlabError(
                f"{self.name}: the blank lines between the texts came back with text, such as "
                f"{max(for_blanks)[:60]!r}, so the output is not aligned with the input. Send any "
                "banner to standard error. If the command cannot take blank lines, set "
                "`blank_lines: false`"
            )
        return [lines[place] for place in places]

    def interrupt(self) -> None:
        for process in list(self._running):
            _end(process)

    def _run(self, lines: list[str], direction: Direction, texts: int) -> list[str]:
        """Run the command in a process group of its own, so that its children can be ended too."""
        with subprocess.Popen(
            [self._program(direction), *self._arguments(direction)[1:]],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            cwd=self._folder,
            process_group=0,
        ) as process:
            self._running.add(process)
            try:
                given = "".join(f"{line}\n" for line in lines).encode()
                output, errors = process.communicate(given, self._settings.timeout)
            except subprocess.TimeoutExpired as error:
                _end(process)
                raise PivotlabError(
                    f"{self.name}: the command took over {error.timeout:g} s for {texts} texts. "
                    "Raise `timeout`, or lower `batch`"
                ) from None
            except BaseException:
                _end(process)
                raise
            finally:
                self._running.discard(process)
        if process.returncode:
            said = (errors or output).decode(errors="replace").strip()[-500:]
            raise PivotlabError(
                f"{self.name}: the command ended with the status {process.returncode}. {said}"
            )
        try:
            return output.decode("utf-8-sig").removesuffix("\n").split("\n")
        except UnicodeError:
            raise PivotlabError(f"{self.name}: the command's output is not UTF-8") from None

    def _arguments(self, direction: Direction) -> list[str]:
        return [self._settings.fill(str(word), *direction) for word in self._settings.command]

    def _program(self, direction: Direction) -> Path:
        name = self._arguments(direction)[0]
        beside = (self._folder / Path(name).expanduser()).absolute()
        found = shutil.which(beside if "/" in name else name)
        if not found:
            raise PivotlabError(f"{self.name}: the program {name} is not found, or cannot be run")
        return Path(found).absolute()


def _with_blank_lines(texts: list[str]) -> list[str]:
    """Put a blank line after each text, and two after the last.

    Those two show a shift of the output even if there is only one text.
    """
    lines = []
    for text in texts:
        lines += [text, ""]
    return [*lines, ""]


def _named_files(arguments: list[str]) -> list[str]:
    """Return what may name a file: each argument, and the value in one such as `--model=x.bin`."""
    names = (name for argument in arguments for name in (argument, argument.partition("=")[2]))
    return [name for name in names if 0 < len(name.encode()) < _LONGEST_NAME]


def _end(process: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
