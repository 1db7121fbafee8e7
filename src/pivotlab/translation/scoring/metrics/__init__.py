"""Translation metrics: one module for each, listed in registry.py."""
