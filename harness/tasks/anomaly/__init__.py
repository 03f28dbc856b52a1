"""Anomaly detection: ranking rows by how unusual they are, with labels that only score."""
