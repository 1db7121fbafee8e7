"""The public functions and classes of pivotlab.api, one module for each."""
