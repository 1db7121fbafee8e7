"""Errors, settings, languages and result tables, which every other package uses."""
