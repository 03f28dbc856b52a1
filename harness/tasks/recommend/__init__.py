"""Top-k recommendation from a log of interactions."""
