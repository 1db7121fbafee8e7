"""Zero-shot, translate-train, translate-test and their ensembles, listed in registry.py."""
