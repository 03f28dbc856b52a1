"""Clustering: grouping rows, with labels that only score, or with none."""
