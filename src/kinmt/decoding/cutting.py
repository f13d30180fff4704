"""Cutting a sentence that is longer than those that the model was trained on."""

import regex

from kinmt.text.markers import CLOSERS, HINTS, OPENERS
from kinmt.text.reversible import JOINER
from kinmt.text.sentence_ends import STOPS
from kinmt.text.vocabulary import WORD_END

# The better a place to cut, the further it may lie from the even cut, as a share of a part's length.
_REACHES = (
    (regex.compile(rf"[{STOPS};:]{JOINER}? $"), 0.6),
    (regex.compile(rf"[\p{{Terminal_Punctuation}}–—]{JOINER}? $"), 0.45),
    (regex.compile(rf"[^{JOINER}{OPENERS}] $"), 0.0),
)
_GOES_WITH_THE_LAST = (JOINER, WORD_END, *HINTS, *CLOSERS)


def cut(ids: list[int], subwords: list[str], limit: int) -> list[list[int]]:
    """Into parts of like length, where possible after a stop or a comma, and else between words."""
    parts, start = [], 0
    while (left := len(ids) - start) > limit:
        even = left / -(-left // limit)

        def cost(end: int, start: int = start, even: float = even) -> float:
            last, following = subwords[ids[end - 1]], subwords[ids[end]]
            if following[1:] and following[0] == WORD_END:  # A pretrained model's words start with the space.
                last, following = last + WORD_END, following[1:]
            reach = next((reach for ending, reach in _REACHES if ending.search(last)), -2)
            return abs(end - start - even) / even - reach + following.startswith(_GOES_WITH_THE_LAST)

        end = min(range(start + 1, start + limit + 1), key=cost)
        parts.append(ids[start:end])
        start = end
    return [*parts, ids[start:]] if ids else []
