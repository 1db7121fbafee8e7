"""Artetxe et al. (2023): classifying text in languages that have no labels."""
