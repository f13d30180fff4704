"""Finding text that a model cannot read, or whose characters or words it has hardly seen."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache

import regex

from kinmt.corpus.words import LETTERS, UNSPACED, UNSPACED_LETTER, WORD
from kinmt.model.directions import Copied
from kinmt.text.markers import SPACE_STAND_INS, SPACES
from kinmt.text.protected import Span

# A word goes whole. Where nothing shows a word's ends, only the character does.
_PIECE = regex.compile(rf"(?=[{UNSPACED}])\X|(?:(?![{UNSPACED}])[\p{{L}}\p{{M}}\u200c\u200d])++|\X")
_APOSTROPHES = "'’ʼ‘ʻ`´"
_INNER_APOSTROPHE = regex.compile(rf"(?<=[\p{{L}}\p{{M}}])[{_APOSTROPHES}](?=\p{{L}})")
# A word that starts as a known one does is taken for a form of it.
_STEM, _SHORTEST_COPIED = 6, 4


class Alphabet:
    """What a model can read of one language. `common` is empty if its characters were not counted."""

    def __init__(self, common: str, has_unit: Callable[[str], bool]) -> None:
        own_spaces = {
            space for space, stand_in in zip(SPACES, SPACE_STAND_INS, strict=True) if stand_in in common
        }
        self._common = {*common, *own_spaces, " "} if common else None
        self._has_unit = cache(has_unit)
        self._rare_spaces = {ord(space): " " * space.isspace() for space in {*SPACES} - own_spaces}

    def covers(self, text: str) -> bool:
        return self._common is None or self._common.issuperset(text)

    def is_readable(self, character: str) -> bool:
        return self._has_unit(character) and self.covers(character)

    def with_own_spaces(self, text: str) -> str:
        """A kind of space that the language seldom has is read as a plain one."""
        return text if text.isprintable() else text.translate(self._rare_spaces)


class UnknownWords:
    """Those that a model is to copy, since its language's text has no such word twice."""

    def __init__(self, known: Iterable[str], copies: Copied) -> None:
        self._stems = {word.lower()[:_STEM] for word in known}
        self._only_names = copies == "names"

    def _is_copied(self, word: str) -> bool:
        is_unknown = len(word) >= _SHORTEST_COPIED and word.lower()[:_STEM] not in self._stems
        return is_unknown and (word[0].isupper() or not self._only_names) and not UNSPACED_LETTER.search(word)

    def added_to(self, text: str, spans: list[Span]) -> list[Span]:
        return _with_runs(text, spans, LETTERS, self._is_copied)


def with_unseen(text: str, spans: list[Span], is_known: Callable[[str], bool]) -> list[Span]:
    """`spans`, and one more for each run of words and symbols with a character that is not known."""
    return _with_runs(
        text, spans, _PIECE, lambda piece: not piece.isspace() and not all(map(is_known, piece))
    )


def _with_runs(
    text: str, spans: list[Span], pieces: regex.Pattern, stays: Callable[[str], bool]
) -> list[Span]:
    found, done = [], 0
    for span in spans:
        found += [*_runs(text, pieces.finditer(text, done, span.start), stays), span]
        done = span.end
    return [*found, *_runs(text, pieces.finditer(text, done), stays)]


def _runs(text: str, pieces: Iterable[regex.Match], stays: Callable[[str], bool]) -> Iterator[Span]:
    runs: list[tuple[int, int]] = []
    for piece in pieces:
        if stays(piece[0]):
            gap = text[runs[-1][1] : piece.start()] if runs else None
            joins = gap is not None and (gap in ("", " ") or WORD.fullmatch(f"a{gap}a") and len(gap) == 1)
            runs.append((runs.pop()[0] if joins else piece.start(), piece.end()))
    return (Span(left, text[left:right], "text") for left, right in runs)


def with_known_apostrophes(text: str, is_known: Callable[[str], bool]) -> str:
    """Word processors curl them, and keyboards do not."""

    def known(found: regex.Match) -> str:
        return next(filter(is_known, found[0] + _APOSTROPHES), found[0])

    return _INNER_APOSTROPHE.sub(known, text)
