"""The private-use characters that stand in tokenised text for what a model does not spell out.

Each is a word and a token of its own. A vocabulary that has them starts with them, so their ids are fixed.
"""

_FIRST = 0x10FF00


def _characters(start: int, count: int) -> str:
    return "".join(map(chr, range(_FIRST + start, _FIRST + start + count)))


# A slot stands for a number, a placeholder, an address or unseen text. A pair stands for two tags.
SLOTS, OPENERS, CLOSERS = _characters(0, 8), _characters(8, 4), _characters(12, 4)
# Hints follow a number's slot, and say how large it is and how it ends.
SIZES, ENDINGS = _characters(16, 4), _characters(20, 37)
HINTS = SIZES + ENDINGS
MARKERS = SLOTS + OPENERS + CLOSERS + HINTS

# All that Python splits at, and the zero-width space that parts Khmer or Burmese words.
SPACES = "\t\n\v\f\r\x1c\x1d\x1e\x1f \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(
    map(chr, range(0x2000, 0x200C))
)
SPACE_STAND_INS = _characters(0x80, len(SPACES))
ESCAPE = _characters(0xF0, 1)
# The inside of a character class.
RESERVED_RANGE = f"{chr(_FIRST)}-{ESCAPE}"
