"""The DVC pipeline: what stage scripts share, and the commands init and plan."""
