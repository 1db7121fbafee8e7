"""Translating text with a model: sentence splitting, decoding and caching."""
