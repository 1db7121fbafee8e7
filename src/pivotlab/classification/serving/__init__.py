"""Applying trained strategies to new text."""
