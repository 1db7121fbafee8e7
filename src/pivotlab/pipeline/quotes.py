"""Which texts the report may quote. It goes into git, where the user's own text must not."""

import pandas as pd

from pivotlab.engines.registry import is_engine_file
from pivotlab.pipeline.profile import Profile
from pivotlab.translation.remedies.monolingual import own_files

_OWN_SOURCES = {"files", "ec40"}  # both read whatever the user has put in `corpus.folder`


def may_quote_translations(profile: Profile) -> bool:
    """Say whether the translation study's test lines and translations may be quoted."""
    if not profile.report.quotes:
        return False
    if profile.report.quote_own_text:
        return True
    return not (
        profile.testsets.test == "files"
        or _trains_on_own_text(profile)
        or own_files(profile.testsets.languages)  # back-translation trains on these
        or any(map(is_engine_file, profile.translate.pretrained.values()))
    )


def quotable_disagreements(table: pd.DataFrame, profile: Profile) -> pd.DataFrame:
    """Leave out the user's own tasks, and translations that may hold the user's text."""
    if profile.report.quote_own_text:
        return table
    own_tasks = [name for name, task in profile.tasks.items() if task.files or task.folder]
    table = table[~table.task.isin(own_tasks)]
    engine = profile.translate_tasks.engine
    if is_engine_file(engine) or (engine in profile.train.starts and _trains_on_own_text(profile)):
        return table.assign(translation=None)
    return table


def _trains_on_own_text(profile: Profile) -> bool:
    """Say whether the corpus has the user's text. A model can repeat it word for word."""
    return bool(_OWN_SOURCES & set(profile.corpus.sources))
