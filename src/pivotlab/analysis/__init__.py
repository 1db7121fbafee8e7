"""Statistical analysis of both studies, which turns scores and predictions into result tables."""
