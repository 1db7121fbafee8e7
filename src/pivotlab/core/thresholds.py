"""The percentages at which a command warns, and at which the report cautions its reader."""

ALARMING = 20  # warn if more of a translated set is copied or in the wrong language
FITTED = 80  # warn if a classifier's accuracy on its own training examples is lower
