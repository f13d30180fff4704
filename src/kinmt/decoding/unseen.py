"""Finding text that a model cannot read, or that is written with characters that it has hardly seen."""

from collections.abc import Callable, Iterator

import regex

from kinmt.corpus.words import UNSPACED, WORD
from kinmt.text.protected import Span

# A word goes whole. Where nothing shows a word's ends, only the character does.
_PIECE = regex.compile(rf"(?=[{UNSPACED}])\X|(?:(?![{UNSPACED}])[\p{{L}}\p{{M}}\u200c\u200d])++|\X")
_APOSTROPHES = "'’ʼ‘ʻ`´"
_INNER_APOSTROPHE = regex.compile(rf"(?<=[\p{{L}}\p{{M}}])[{_APOSTROPHES}](?=\p{{L}})")


def with_unseen(text: str, spans: list[Span], is_known: Callable[[str], bool]) -> list[Span]:
    """`spans`, and one more for each run of unseen words and symbols between them."""
    found, done = [], 0
    for span in spans:
        found += [*_unseen(text, done, span.start, is_known), span]
        done = span.end
    return [*found, *_unseen(text, done, len(text), is_known)]


def _unseen(text: str, start: int, end: int, is_known: Callable[[str], bool]) -> Iterator[Span]:
    runs: list[tuple[int, int]] = []
    for piece in _PIECE.finditer(text, start, end):
        if not piece[0].isspace() and not all(map(is_known, piece[0])):
            gap = text[runs[-1][1] : piece.start()] if runs else None
            joins = gap is not None and (gap in ("", " ") or WORD.fullmatch(f"a{gap}a") and len(gap) == 1)
            runs.append((runs.pop()[0] if joins else piece.start(), piece.end()))
    return (Span(left, text[left:right], "text") for left, right in runs)


def with_known_apostrophes(text: str, is_known: Callable[[str], bool]) -> str:
    """Word processors curl them, and keyboards do not."""

    def known(found: regex.Match) -> str:
        return next(filter(is_known, found[0] + _APOSTROPHES), found[0])

    return _INNER_APOSTROPHE.sub(known, text)
