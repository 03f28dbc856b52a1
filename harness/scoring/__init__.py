"""Predictions and truth to scores and bootstrap draws, for any task."""
