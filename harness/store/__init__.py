"""Runs on disk: Parquet and JSON, with a format version. docs/format.md describes the layout."""
