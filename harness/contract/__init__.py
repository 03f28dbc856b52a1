"""The nouns that tasks, the engine, scoring and reports agree on.

Import from the submodules: this file stays empty so that `options` and `errors` load without NumPy.
"""
