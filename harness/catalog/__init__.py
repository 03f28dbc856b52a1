"""The catalog: dataset cards and suites, as validated TOML."""
