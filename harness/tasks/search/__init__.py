"""Ranking documents for queries, scored against relevance judgements."""
