"""Importing from fairseq, exporting to it and training with it."""
