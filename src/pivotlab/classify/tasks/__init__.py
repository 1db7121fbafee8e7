"""A task's examples, splits and predictions, and the plan of its experiments."""
