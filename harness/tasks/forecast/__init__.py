"""Forecasting one series or many, over rolling origins."""
