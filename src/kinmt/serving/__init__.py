"""`kinmt serve`: LibreTranslate's API, and a page for it."""
