"""Giving a new language the embeddings of its kin."""
