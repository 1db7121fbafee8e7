"""Ways to improve zero-shot translation, each measured against the model that it starts from."""
