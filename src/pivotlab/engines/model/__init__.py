"""A translation model's architecture, vocabulary and stored folder."""
