"""Methods to improve zero-shot translation, each compared with the baseline that it modifies."""
