"""Engine files: YAML files that describe a server, a command, saved translations or routes."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from pivotlab.core.errors import PivotlabError
from pivotlab.core.languages import ANY, parse_direction
from pivotlab.core.settings import Section, validate
from pivotlab.core.varieties import bcp47, find_group, language_name, language_tag, without_region
from pivotlab.engines.engine import Engine
from pivotlab.engines.jobs import Direction

S = TypeVar("S")


@dataclass(frozen=True)
class EngineFile:
    """The content of an engine file, or of an engine that is written out inside its routes."""

    name: str
    folder: Path  # that its relative paths start from
    values: Mapping[str, Any]
    open: Callable[[str | Mapping[str, Any]], Engine]  # opens an engine that the file names

    def settings(self, kind: type[S]) -> S:
        try:
            return validate(kind, dict(self.values), "")
        except PivotlabError as error:
            raise PivotlabError(f"{self.name}: {error}") from None


class LanguageSettings(Section):
    """The keys with which any engine file says what it translates, and how it spells languages."""

    directions: tuple[str, ...] = ()  # such as es-en or *-en; by default all
    codes: dict[str, str] = field(default_factory=dict)  # the engine's own, such as {es: spa}

    def __post_init__(self) -> None:
        for text in self.directions:
            if not parse_direction(text):
                raise ValueError(
                    f"directions: {text!r} is not two languages, such as es-en or *-en"
                )

    def allows(self, source: str, target: str) -> bool:
        if not self.directions:
            return True
        return any(covers(pair, source, target) for pair in directions_among(self.directions))

    def fill(self, template: str, source: str, target: str) -> str:
        """Replace {source} and {target} by codes, and {source_name} and {target_name} by names."""
        codes = {language_tag(language): code for language, code in self.codes.items()}
        for side, language in {"source": source, "target": target}.items():
            code = codes.get(find_group(language, codes), bcp47(without_region(language)))
            template = template.replace(f"{{{side}}}", code)
            template = template.replace(f"{{{side}_name}}", language_name(language))
        return template


def directions_among(texts: Iterable[str]) -> list[Direction]:
    """Parse those texts that name a direction, such as `es-en`, and ignore the others."""
    parsed = [parse_direction(text) for text in texts]
    return [direction for direction in parsed if direction]


def covers(listed: Direction, source: str, target: str) -> bool:
    """Say whether a listed direction holds for a pair of languages, whatever their regions."""
    return all(
        side == ANY or without_region(side) == without_region(language)
        for side, language in zip(listed, (source, target), strict=True)
    )
