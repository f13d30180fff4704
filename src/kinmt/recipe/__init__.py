"""The recipe: its schema, its variants, and the jobs that it needs."""
