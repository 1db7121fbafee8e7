"""Training classifiers: fine-tuning and the linear probe, listed in registry.py."""
