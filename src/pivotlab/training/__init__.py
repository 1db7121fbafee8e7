"""The training loop that translation models and classifiers share."""
