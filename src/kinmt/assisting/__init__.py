"""Help for a translator: terms that must be used, and which sentences to check."""
