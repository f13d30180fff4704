"""Inline casing: a word is lowered, and a tag after it says how it was written."""

# As tokens they start with a space, so no text can be mistaken for one.
TITLE, UPPER, MIXED = TAGS = (" <T>", " <U>", " <M>")


def lower_and_tag(word: str) -> tuple[str, str | None]:
    lowered = word.lower()
    # Lowering İ adds a letter, and could not be undone.
    if lowered == word or len(lowered) != len(word):
        return word, None
    return lowered, next((tag for tag in (TITLE, UPPER) if restore(lowered, tag) == word), MIXED)


def restore(word: str, tag: str | None) -> str:
    """A mixed word stays lowered, which is why only sources are written this way."""
    if tag == TITLE:
        first = next((index for index, letter in enumerate(word) if letter.upper() != letter), 0)
        return word[:first] + word[first].upper() + word[first + 1 :]
    return word.upper() if tag == UPPER else word
