"""Typed settings. Each module declares the section of params.yaml that it reads.

Sections are plain dataclasses and pydantic is needed only to load them, so the training loop
runs where nothing but torch and accelerate is installed.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, ClassVar, TypeVar, dataclass_transform

from pivotlab.core.errors import PivotlabError

T = TypeVar("T")


@dataclass_transform(frozen_default=True, kw_only_default=True)
class Section:
    """A frozen group of settings in which an unknown key is an error."""

    __pydantic_config__: ClassVar = {"extra": "forbid"}

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, kw_only=True)(cls)


class Must:
    """An annotation that gives a setting pydantic constraints, such as `ge=1`."""

    def __init__(self, **constraints: object) -> None:
        self.constraints = constraints

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        return {**handler(source), **self.constraints}


Count = Annotated[int, Must(strict=True, ge=1)]
Whole = Annotated[int, Must(strict=True, ge=0)]
Positive = Annotated[float, Must(strict=True, gt=0)]
Ratio = Annotated[float, Must(strict=True, ge=1)]
Share = Annotated[float, Must(strict=True, ge=0, le=1)]
Name = Annotated[str, Must(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]*$")]  # safe as a folder name


def require_distinct(name: str, values: tuple[object, ...]) -> None:
    """Raise ValueError if a list setting is empty or has duplicates. Use it in `__post_init__`."""
    if not values or len(set(values)) < len(values):
        raise ValueError(f"{name} must list at least one value, and none twice")


def read_params(path: Path) -> dict[str, Any]:
    """Read a settings file as YAML 1.2, as DVC does, so that `no` is Norwegian and not false."""
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        params = YAML(typ="safe", pure=True).load(path)
    except (OSError, ValueError, YAMLError) as error:
        raise PivotlabError(f"Cannot read {path}: {error}") from error
    except RecursionError:
        raise PivotlabError(f"Cannot read {path}: its values are nested too deeply") from None
    if not isinstance(params, dict):
        raise PivotlabError(f"{path} holds no settings")
    return params


def parse_changes(changes: Iterable[str]) -> dict[str, object]:
    """Parse `key=value` overrides, reading each value as YAML."""
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    parsed = {}
    for change in changes:
        try:
            key, value = change.split("=", 1)
            parsed[key.strip()] = YAML(typ="safe", pure=True).load(value)
        except (ValueError, RecursionError, YAMLError) as error:
            raise PivotlabError(
                f"{change[:80]!r} is not a setting such as finetune.epochs=3"
            ) from error
    return parsed


def validate(kind: type[T], values: object, where: str) -> T:
    """Build `kind` from parsed YAML, naming each bad key by its full path below `where`."""
    from pydantic import TypeAdapter, ValidationError

    try:
        return TypeAdapter(kind).validate_python(values)
    except ValidationError as error:
        faults = []
        for fault in error.errors():
            key = ".".join(filter(None, [where, *map(str, fault["loc"])]))
            unknown = fault["type"] == "unexpected_keyword_argument"
            message = "no such setting" if unknown else fault["msg"].removeprefix("Value error, ")
            faults.append(f"  {key}: {message}" if key else f"  {message}")
        raise PivotlabError("Invalid settings:\n" + "\n".join(faults)) from None
