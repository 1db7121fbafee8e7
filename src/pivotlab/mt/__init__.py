"""Translation models: their architecture, training, adaptation and remedies."""
