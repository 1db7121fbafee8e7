"""What a Python file of the user's consists of, worked out without running it.

That is the file, the modules beside it that it imports, and the data files whose names it spells
out. The work cache and DVC both take a change in any of them for a change in the file.
"""

import ast
import os
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import resolve_name
from pathlib import Path

from pivotlab.core.digests import digest
from pivotlab.core.errors import PivotlabError

_OUTPUTS = ("data", "reports")  # the pipeline writes these, so they are no part of the user's code


@dataclass(frozen=True)
class OwnModule:
    path: Path
    source: bytes

    @property
    def is_package(self) -> bool:
        return self.path.name == "__init__.py"

    def parse(self) -> ast.Module:
        return ast.parse(self.source, str(self.path))


@dataclass(frozen=True)
class OwnCode:
    """A file that the setting `additions` names, as it was when it was read."""

    path: Path
    modules: dict[str, OwnModule]  # by the name under which they are imported, with the file itself
    imports: tuple[str, ...]  # all else that they import, from libraries and from pivotlab
    data: tuple[Path, ...]

    def digests(self) -> dict[str, str]:
        """Hash each file. The comments and the layout of code are left out."""
        found = {path.as_posix(): digest(path) for path in self.data}
        for module in self.modules.values():
            found[module.path.as_posix()] = digest(ast.unparse(module.parse()))
        return found


def listed_files(setting: object) -> list[Path]:
    """Return the paths in the setting `additions`, which is one file, a list of them or absent."""
    names = [setting] if isinstance(setting, str) else setting or []
    if not isinstance(names, list | tuple) or not all(isinstance(name, str) for name in names):
        raise PivotlabError("additions must be the path of a Python file, or a list of such paths")
    return list(dict.fromkeys(Path(os.path.normpath(name)) for name in names if name))


def addition_files(setting: object) -> list[Path]:
    """Return every file for DVC to watch. What is wrong with them is said when they are loaded."""
    paths: set[Path] = set()
    with suppress(PivotlabError):
        for path in filter(os.path.isfile, listed_files(setting)):
            code = read_code(path)
            paths.update(code.data, (module.path for module in code.modules.values()))
    return sorted(paths)


def read_code(path: Path) -> OwnCode:
    """Read a file, and follow its imports. As for a script, they start from the file's folder."""
    modules = {path.stem: OwnModule(path, path.read_bytes())}
    imported: set[str] = set()
    data: set[Path] = set()
    waiting = [path.stem]
    while waiting:
        name = waiting.pop()
        module = modules[name]
        try:
            tree = module.parse()
        except SyntaxError:  # importing the module reports this, with its line
            continue
        data |= _named_data(tree, module.path.parent)
        package = name if module.is_package else name.rpartition(".")[0]
        for other in _imported_names(tree, package):
            imported.add(other)
            file = _module_file(path.parent, other)
            if file and other not in modules:
                modules[other] = OwnModule(file, file.read_bytes())
                waiting.append(other)
    own_names = {name.partition(".")[0] for name in modules}
    imports = [name for name in imported if name.partition(".")[0] not in own_names]
    return OwnCode(path, modules, tuple(sorted(imports)), tuple(sorted(data)))


def _imported_names(tree: ast.Module, package: str) -> set[str]:
    """Return all that may be imported, also within functions: `a.b` imports both `a` and `a.b`."""
    names = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            with suppress(ImportError):  # a relative import outside a package fails when it is run
                base = resolve_name("." * node.level + (node.module or ""), package)
                names += [f"{base}.{alias.name}" for alias in node.names]
    return {name.rsplit(".", cut)[0] for name in names for cut in range(name.count(".") + 1)}


def _module_file(folder: Path, name: str) -> Path | None:
    stem = folder.joinpath(*name.split("."))
    for path in (stem / "__init__.py", stem.with_suffix(".py")):
        if path.is_file():
            return path
    return None


def _named_data(tree: ast.Module, folder: Path) -> set[Path]:
    """Return the files that the code's strings name, from the repository or the module's folder.

    A folder counts only if it lies within another, since words such as "inputs" are too common.
    """
    found = set()
    for node in ast.walk(tree):
        if not (isinstance(node, ast.Constant) and isinstance(node.value, str)):
            continue
        named = Path(node.value)
        is_inner = len(named.parts) > 1 and not named.is_absolute() and ".." not in named.parts
        for path in (named, folder / named):
            # Unlike pathlib, os.path answers no for a string that cannot be a path at all.
            exists = os.path.isfile(path) or (is_inner and os.path.isdir(path))  # noqa: PTH112, PTH113
            if exists and path.parts[0] not in _OUTPUTS:
                found.add(path)
    return found
