"""Tan and Monz (2023): why zero-shot translation varies, and what improves it."""
