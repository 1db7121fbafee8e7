"""A user's own labelled files as a classification task."""
