"""What classification and regression share: a fold, the rungs that differ only in their loss, and tuning."""
