"""Giving a new language the embeddings, or the text, of its kin."""
