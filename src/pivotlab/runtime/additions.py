"""Loading the user's own Python files, which add losses, remedies, metrics and strategies.

Only the setting `additions` of the params.yaml in the current folder leads here. Models and run
folders record no more than the names of additions, so opening one never runs such code.

Modules run from the text that was read and hashed, never from bytecode or from a later state of
the file. Worker processes are sent that same text.
"""

import inspect
import os
import re
import site
import sys
import sysconfig
import traceback
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any

from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import read_json
from pivotlab.core.settings import validate
from pivotlab.runtime.console import log
from pivotlab.runtime.fingerprints import PACKAGE, code_digest
from pivotlab.runtime.own_code import OwnCode, OwnModule, listed_files, read_code

LOADED_FILES = "files.json"  # the digests of the code that the stage `check` loaded
_NAME = re.compile(r"[a-z][a-z0-9_-]*")  # safe as a folder, a column and a key of metrics.json
_IN_GIT = "`dvc exp run --temp` and `--queue` see only the files that git tracks."


@dataclass(frozen=True)
class Addition:
    """An entry that a file of the user's has put into one of pivotlab's registries."""

    registry: dict[str, Any]
    name: str
    code: OwnCode

    def fingerprint(self) -> object:
        """Return what a key of the work cache must hold: the code, and its libraries' versions."""
        return self.code.digests(), [code_digest(name) for name in self.code.imports]


class _Importer(MetaPathFinder, Loader):
    """Imports the user's modules from their text in memory."""

    def __init__(self) -> None:
        self.modules: dict[str, OwnModule] = {}

    def serves(self, name: str) -> bool:
        """Say whether this is one of the modules, or a folder that holds one."""
        return any(f"{own}.".startswith(f"{name}.") for own in self.modules)

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if not self.serves(name):
            return None
        is_package = name not in self.modules or self.modules[name].is_package
        return ModuleSpec(name, self, is_package=is_package)

    def exec_module(self, module: ModuleType) -> None:
        own = self.modules.get(module.__name__)
        if own:
            module.__file__ = str(own.path)
            exec(compile(own.source, own.path, "exec"), vars(module))


_importer = _Importer()
_loaded: list[OwnCode] = []
_additions: list[Addition] = []
_running: OwnCode | None = None  # the file that is being imported


def load_additions(setting: object) -> None:
    """Import the files that a profile's setting `additions` names, in place of any earlier ones."""
    codes = []
    for path in listed_files(setting):
        if path.suffix != ".py" or not path.stem.isidentifier():
            raise PivotlabError(f"additions: {path} needs a module's name, such as my_methods.py")
        if path.is_absolute() or ".." in path.parts:
            raise PivotlabError(
                f"additions: {path} must be a relative path within the repository, so that every "
                "experiment has its own copy"
            )
        if not path.is_file():
            raise PivotlabError(f"additions: there is no file {path}. {_IN_GIT}")
        codes.append(read_code(path))
    load_code(codes)


def loaded_code() -> list[OwnCode]:
    return list(_loaded)


def load_code(codes: Sequence[OwnCode]) -> None:
    """Import files that have been read, here or in the process that started this one."""
    if list(codes) == _loaded:
        return
    _unload()
    try:
        _importer.modules = _modules_of(codes)
        if codes:
            sys.meta_path.insert(0, _importer)
        for code in codes:
            _import(code)
    except BaseException:
        _unload()
        raise
    _loaded.extend(codes)


def _unload() -> None:
    for addition in _additions:
        del addition.registry[addition.name]
    for name in list(filter(_importer.serves, sys.modules)):
        del sys.modules[name]
    if _importer in sys.meta_path:
        sys.meta_path.remove(_importer)
    _importer.modules = {}
    _additions.clear()
    _loaded.clear()


def _modules_of(codes: Iterable[OwnCode]) -> dict[str, OwnModule]:
    modules: dict[str, OwnModule] = {}
    for code in codes:
        for name, module in code.modules.items():
            top = name.partition(".")[0]
            other = modules.setdefault(name, module)
            if other.path != module.path:
                raise PivotlabError(f"Rename {module.path}: {other.path} has the same name")
            if top in sys.stdlib_module_names or any(map(_is_installed, _places(top))):
                raise PivotlabError(f"Rename {module.path}: an installed module is called {top}")
    return modules


def _import(code: OwnCode) -> None:
    global _running
    earlier = set(sys.modules)
    _running = code
    try:
        import_module(code.path.stem)
    except (Exception, SystemExit) as error:
        raise PivotlabError(_explained(error, code)) from None
    finally:
        _running = None
    _require_no_other_code(code, set(sys.modules) - earlier)


def _explained(error: BaseException, code: OwnCode) -> str:
    """Describe an error by the last line of the user's own that led to it."""
    paths = {str(module.path) for module in code.modules.values()}
    frames = traceback.extract_tb(error.__traceback__)
    places = [(frame.filename, frame.lineno) for frame in frames]
    if isinstance(error, SyntaxError):
        places.append((str(error.filename), error.lineno))
        message = f"SyntaxError: {error.msg}"
    elif isinstance(error, PivotlabError):
        message = str(error)
    else:
        message = f"{type(error).__name__}: {error}"
    if isinstance(error, ModuleNotFoundError):
        message += (
            f". A module of your own must lie beside {code.path}, and be named in an import "
            f"statement. {_IN_GIT}"
        )
    own = [f"{path}, line {line}" for path, line in places if path in paths and line]
    return f"{own[-1] if own else code.path}: {message}"


def _require_no_other_code(code: OwnCode, imported: set[str]) -> None:
    """Refuse an import of code that is neither hashed nor an installed library with a version."""
    for name in sorted({name.partition(".")[0] for name in [*code.imports, *imported]}):
        # Libraries make private modules of their own in temporary folders.
        is_generated = name.startswith("_") and name not in code.imports
        if is_generated or _importer.serves(name):
            continue
        places = _places(name)
        if places and not any(map(_is_installed, places)):
            raise PivotlabError(
                f"{code.path} imports {name} from {places[0]}, where a change would go unnoticed. "
                f"Move it beside {code.path} and name it in an import statement, or install it, "
                "but not as an editable package."
            )


def _places(name: str) -> list[Path]:
    """Return the file or the folders from which Python would import a top-level module."""
    module = sys.modules.get(name)
    spec = getattr(module, "__spec__", None) if module else find_spec(name)
    if spec is None:
        return []
    if spec.has_location:
        return [Path(str(spec.origin))]
    return [Path(folder) for folder in spec.submodule_search_locations or ()]


def _is_installed(path: Path) -> bool:
    """Say whether a module's place is in Python, in pivotlab or among installed distributions."""
    root = path.parents[1] if path.name == "__init__.py" else path.parent
    if any(root.glob("*.dist-info")):  # also where a cluster's modules put it on PYTHONPATH
        return True
    folders = [str(PACKAGE), sysconfig.get_path("stdlib"), *site.getsitepackages()]
    return any(path.resolve().is_relative_to(Path(folder).resolve()) for folder in folders)


def register(
    kind: str, registry: dict[str, Any], name: str, entry: object, reserved: Collection[str] = ()
) -> None:
    """Put an entry of the user's into a registry, unless its name is there or in `reserved`."""
    if _running is None:
        log.warning("The %s %s is added only where `additions` in params.yaml loads it", kind, name)
        return
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        raise PivotlabError(
            f"{name!r} cannot name a {kind}. Start with a small letter, and use only small "
            "letters, digits, _ and -"
        )
    if name in registry or name in reserved:
        raise PivotlabError(f"The name {name} is taken, so give your {kind} another")
    registry[name] = entry
    _additions.append(Addition(registry, name, _running))


def additions_to(registry: dict[str, Any]) -> dict[str, Addition]:
    """Return the user's entries in a registry, by name."""
    return {addition.name: addition for addition in _additions if addition.registry is registry}


def loaded_digests() -> dict[str, str]:
    return {path: value for code in _loaded for path, value in code.digests().items()}


def require_unchanged(checked: Path) -> None:
    """Stop a stage that DVC would record under one state of the user's files, and run on another.

    `checked` is the folder in which the stage `check` has recorded the files.
    """
    if "DVC_STAGE" not in os.environ or not (checked / LOADED_FILES).exists():
        return
    recorded, present = read_json(checked / LOADED_FILES), loaded_digests()
    for path in sorted({*recorded, *present}):
        if recorded.get(path) != present.get(path):
            raise PivotlabError(
                f"{path} has changed since the stage `check` ran. Run the whole pipeline again: "
                "finished work that the change does not affect is kept."
            )


def bound_options(
    function: Callable[..., Any], given: Mapping[str, Any], where: str
) -> dict[str, Any]:
    """Check the settings for a function's parameters after the first, and add plain defaults."""
    parameters = list(inspect.signature(function, eval_str=True).parameters.values())[1:]
    names = [parameter.name for parameter in parameters]
    for name in given:
        if name not in names:
            known = f"its options are {', '.join(names)}" if names else "it has none"
            raise ValueError(f"{where}.{name} is no option of {defined_at(function)}; {known}")
    options = {}
    for parameter in parameters:
        name, default = parameter.name, parameter.default
        if name in given:
            options[name] = _checked_option(parameter, given[name], f"{where}.{name}")
        elif default is parameter.empty:
            raise ValueError(
                f"{where}.{name} must be set, as it has no default in {defined_at(function)}"
            )
        elif isinstance(default, str | int | float):
            options[name] = default
    return options


def _checked_option(parameter: inspect.Parameter, value: object, where: str) -> object:
    """Return a value of the parameter's annotated type, or else of the kind of its default."""
    if parameter.annotation is not parameter.empty:
        return validate(parameter.annotation, value, where)
    if isinstance(parameter.default, bool) and not isinstance(value, bool):
        raise ValueError(f"{where} must be true or false, not {value!r}")
    if isinstance(parameter.default, int | float) and not isinstance(value, int | float | None):
        raise ValueError(f"{where} must be a number, not {value!r}")
    if isinstance(parameter.default, float) and isinstance(value, int):
        return float(value)  # so that 2 and 2.0 are one entry of the work cache
    return value


def require_parameters(function: Callable[..., Any], first: str) -> None:
    """Refuse a function that cannot be called with one argument and options by name."""
    kinds = [parameter.kind for parameter in inspect.signature(function).parameters.values()]
    named = inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY
    if not kinds or any(kind not in named for kind in kinds[1:]):
        raise PivotlabError(f"{function.__name__} must take {first}, and then each option by name")


def defined_at(function: Callable[..., Any]) -> str:
    code = inspect.unwrap(function).__code__
    return f"{function.__name__} ({code.co_filename}, line {code.co_firstlineno})"
