"""The exception that is shown to users as a message, without a traceback."""


class PivotlabError(Exception):
    """A mistake in the input or the settings. Its message names the cause."""
