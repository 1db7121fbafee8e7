"""The classification study on a user's task, as `compare` and `diagnose` run it."""
