"""Comparing spellings without their accents."""

import unicodedata

# Unicode has no decomposition for a letter with a stroke.
_STROKED = str.maketrans("łŁđĐøØħĦŧŦı", "lLdDoOhHtTi")


def fold(piece: str) -> str:
    """Letters of other scripts stay, or all their words would be equally close."""
    letters = unicodedata.normalize("NFKD", piece).translate(_STROKED)
    return "".join([letter for letter in letters if not unicodedata.combining(letter)])
