"""Translating a task's training and test sets."""
