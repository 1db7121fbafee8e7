"""Where parallel text comes from: one module for each source."""
