"""Readers of public classification benchmarks, listed in registry.py."""
