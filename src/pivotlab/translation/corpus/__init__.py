"""Parallel text: its sources, cleaning, sampling, subwords and test sets."""
