"""Language identification, from which off-target rates are measured."""
