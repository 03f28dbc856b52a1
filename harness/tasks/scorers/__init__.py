"""What survival and uplift share: their methods give each row one number, by which rows are ranked."""
