"""Whom to treat, learned from a randomised trial."""
