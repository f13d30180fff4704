"""The transformer and its folder on disk."""
