"""Time to an event, with right censoring."""
