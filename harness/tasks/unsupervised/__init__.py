"""What anomaly detection and clustering share: labels that only score, and rows as points in a space."""
