"""The public functions, classes and commands, described so that two versions can be compared."""

import inspect

import typer

from pivotlab import api
from pivotlab.cli.main import app


def _arguments(function):
    return {
        name: {
            "position": None if argument.kind is argument.KEYWORD_ONLY else position,
            "required": argument.default is argument.empty,
        }
        for position, (name, argument) in enumerate(inspect.signature(function).parameters.items())
    }


def python_interface():
    """The arguments of each name in `pivotlab.api`, and of its classes' public methods."""
    found = {name: getattr(api, name) for name in api.__all__ if name != "PivotlabError"}
    for name, kind in list(found.items()):
        methods = inspect.getmembers(kind, inspect.isfunction) if inspect.isclass(kind) else []
        found |= {f"{name}.{key}": method for key, method in methods if not key.startswith("_")}
    return {name: _arguments(function) for name, function in found.items()}


def _default(option):
    """An option that has become repeatable has its one default value in a list."""
    is_listed = isinstance(option.default, list) and len(option.default) == 1
    return str(option.default[0] if is_listed else option.default)


def command_interface():
    """Each command's options under every spelling, and its arguments under their positions."""
    found = {}
    for name, command in typer.main.get_command(app).commands.items():
        arguments = [x for x in command.params if x.param_type_name == "argument"]
        found[name] = {
            spelling: {"required": x.required, "default": _default(x)}
            for x in command.params
            for spelling in (
                [f"argument {arguments.index(x) + 1}"]
                if x in arguments
                else x.opts + x.secondary_opts
            )
        }
    return found
