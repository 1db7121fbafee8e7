"""The sources of parallel text, with one module for each kind."""
