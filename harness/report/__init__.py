"""Reports, from a stored run alone: `outline` says what is in one, and each format has a renderer."""
