"""What every task on rows of a table shares: column roles, preprocessing, splits and checks."""
