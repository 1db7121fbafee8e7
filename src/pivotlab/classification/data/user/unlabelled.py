"""Adding a user's unlabelled text to a task, and naming the languages of a task without tests."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from pivotlab.classification.data.user.examples import Columns, Labelled
from pivotlab.classification.data.user.inputs import Input
from pivotlab.classification.data.user.languages import in_groups
from pivotlab.classification.data.user.repeats import with_same_text
from pivotlab.classification.data.user.task import ByLanguage, UserTask
from pivotlab.core.errors import PivotlabError
from pivotlab.core.sampling import evenly_spaced
from pivotlab.core.varieties import find_group, group_names
from pivotlab.runtime.console import log

_FEWEST = 20  # texts from which a language's centre is estimated


def with_unlabelled(
    task: UserTask, given: Input, columns: Columns, encoding: str, languages: Sequence[str]
) -> UserTask:
    """Add the unlabelled text, if there is any. `languages` are the only ones to use, if named.

    A task without labelled target-language examples gets those languages as its targets, or else
    the languages of its unlabelled text.
    """
    wanted = [code for code in group_names(languages).values() if code != task.source]
    unlabelled = {}
    if given.data is not None:
        rows = _without_labelled_texts(given.read(columns, encoding), task)
        groups = task.targets or wanted or group_names({row.language for row in rows}).values()
        rows = in_groups(rows, list(groups), task.source)
        if wanted:
            rows = [
                row for row in rows if find_group(row.language, wanted) in [*wanted, task.source]
            ]
        unlabelled = _by_language(rows)
        if not set(unlabelled) - {task.source}:
            raise PivotlabError(
                f"{given.title(columns)} needs {_FEWEST} texts in at least one target language, "
                "other than those in the labelled data"
            )
    targets = dict.fromkeys(wanted or [code for code in unlabelled if code != task.source])
    return replace(task, unlabelled=unlabelled, untested=() if task.is_tested else list(targets))


def with_fewer_unlabelled(task: UserTask, most: int) -> UserTask:
    """Keep at most this many unlabelled texts of each language, evenly spaced."""
    fewer = {language: evenly_spaced(rows, most) for language, rows in task.unlabelled.items()}
    return replace(task, unlabelled=fewer)


def _without_labelled_texts(rows: list[Labelled], task: UserTask) -> list[Labelled]:
    """Leave out test and dev texts, so that no method learns from text that it is scored on."""
    scored = [row for split in (task.tests, task.dev) for rows in split.values() for row in rows]
    repeated = with_same_text(rows, scored)
    if repeated:
        log.warning(
            "%d of %d unlabelled rows are left out, the first at %s, %s: their text is also in "
            "the test or dev data",
            len(repeated),
            len(rows),
            repeated[0].path,
            repeated[0].place,
        )
    left_out = set(repeated)
    return [row for row in rows if row not in left_out]


def _by_language(rows: list[Labelled]) -> ByLanguage:
    """Group and number the rows. Leave out the languages that have too few."""
    groups: ByLanguage = defaultdict(list)
    for number, row in enumerate(rows):
        example = replace(row.example, id=f"unlabelled/{number}")
        groups[row.language].append(replace(row, example=example))
    if rare := sorted(language for language in groups if len(groups[language]) < _FEWEST):
        log.warning(
            "The unlabelled text in %s is not used: a language needs %d texts",
            ", ".join(rare),
            _FEWEST,
        )
    return {language: groups[language] for language in sorted(groups) if language not in rare}
