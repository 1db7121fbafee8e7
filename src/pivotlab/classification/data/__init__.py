"""Labelled examples: their splits, the benchmarks, and users' own files."""
