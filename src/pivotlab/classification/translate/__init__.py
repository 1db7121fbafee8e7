"""Translating a task's training and test sets, and checking the translations."""
