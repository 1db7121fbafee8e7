"""Adapting a translation engine to a classification task's text."""
