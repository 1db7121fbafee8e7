"""Accuracy of the strategies, and the transfer gap (Artetxe et al.)."""
