"""A generated family of languages, for the demo and the tests."""
