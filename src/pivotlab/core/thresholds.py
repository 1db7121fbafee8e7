"""The percentages at which a command warns, and at which the report cautions its reader."""

ALARMING = 20  # more of a translated set than this is copied, or in the wrong language
FITTED = 80  # a classifier gets fewer of its own training examples right than this
