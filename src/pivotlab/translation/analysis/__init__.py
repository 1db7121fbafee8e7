"""Analysis of why translation quality differs between directions (Tan and Monz)."""
