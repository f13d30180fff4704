"""Text that a model cannot be trusted to copy: addresses, and characters that it never saw.

It is taken out of the sentence, and put back as far into the translation as it was into the source.
"""

from collections.abc import Callable
from typing import NamedTuple

import regex

_ADDRESS = r"(?:(?i:https?|ftp)://|www\.)\S*[^\s.,;:!?)\]>\p{Pi}\p{Pf}\"']|(?<![\w.+-])[\w.+-]++@[\w-]++(?:\.[\w-]++)+"
ADDRESS = regex.compile(_ADDRESS)
_PIECE = regex.compile(rf"(?P<address>[(<\[](?:{_ADDRESS})[)>\]]|{_ADDRESS})|\w+|\X")
_MARK = regex.compile(r"[^\w\s]")
_WORD = regex.compile(r"\w+")
_WORD_END = regex.compile(r"\w(?P<marks>[^\w\s]*+)(?=\s|$)")


class Verbatim(NamedTuple):
    # At an end of the sentence, with the space that parts it from the rest.
    text: str
    # The share of the sentence's words before it; -1 at the very start, and 2 at the very end.
    place: float
    after_mark: bool


def take_out(sentence: str, is_known: Callable[[str], bool]) -> tuple[str, list[Verbatim]]:
    """`sentence` has single spaces."""
    spans: list[tuple[int, int]] = []
    for piece in _PIECE.finditer(sentence):
        if piece["address"] or not all(map(is_known, piece[0])):
            joins = spans and sentence[spans[-1][1] : piece.start()] in ("", " ")
            spans.append((spans.pop()[0] if joins else piece.start(), piece.end()))
    edges = [0, *(edge for span in spans for edge in span), len(sentence)]
    rest = [sentence[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
    words = [len(_WORD.findall(part)) for part in rest]
    if not (total := sum(words)):
        return "", [Verbatim(sentence, -1, False)]
    taken, before = [], 0
    for (start, end), left, count in zip(spans, rest, words, strict=False):
        before += count
        if start == 0:
            taken.append(Verbatim(sentence[: end + sentence.startswith(" ", end)], -1, False))
        elif end == len(sentence):
            taken.append(Verbatim(sentence[start - left.endswith(" ") :], 2, False))
        else:
            taken.append(Verbatim(sentence[start:end], before / total, not left.rstrip()[-1:].isalnum()))
    # A mark that followed what was taken now follows the word before, as it would without it.
    joints = ["" if _MARK.match(part) else " " for part in rest]
    return "".join(joint + part.strip() for joint, part in zip(joints, rest, strict=True)).strip(), taken


def put_back(translation: str, taken: list[Verbatim]) -> str:
    ends = list(_WORD_END.finditer(translation)) if taken else []
    insertions = []
    for text, place, after_mark in taken:
        if place < 0 or place > 1:
            insertions.append((0 if place < 0 else len(translation), text))
        elif words := round(place * len(ends)):
            insertions.append(
                (ends[words - 1].end() if after_mark else ends[words - 1].start("marks"), f" {text}")
            )
        else:
            insertions.append((0, f"{text} "))
    parts, done = [], 0
    for position, text in sorted(insertions, key=lambda insertion: insertion[0]):
        parts += [translation[done:position], text]
        done = position
    return "".join(parts) + translation[done:]
