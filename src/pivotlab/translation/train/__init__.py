"""Training a translation model with pivotlab's own loop."""
