"""Plan cells, look them up in the cache, and run the rest in isolated workers."""
