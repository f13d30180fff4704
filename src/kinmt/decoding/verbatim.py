"""Putting protected text into a translation: each piece exactly once, with its tags nested.

A piece goes where the model wrote its marker. Where a model has no markers, or a search lost one, it goes
as far into the translation as it was into the source.
"""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, islice
from typing import NamedTuple

import regex

from kinmt.text.markers import RESERVED_RANGE
from kinmt.text.protected import PROTECTED, Span, find_spans, outside

_MARKER = regex.compile(f"[{RESERVED_RANGE}]")
_WORD = regex.compile(r"\w+")
_SPACED_WORD = regex.compile(r"(?<!\S)[^\w\s]*+(\w(?:\S*\w)?)[^\w\s]*+")
_MARK = regex.compile(r"[^\w\s]")
_ENCLOSED = regex.compile(r"[\p{Ps}\p{Pi}\p{Pf}\"'][\p{Pe}\p{Pi}\p{Pf}\"']")
_CASED = regex.compile(r"\p{Cased}")
_SPACES = regex.compile("  +")
_DIGITS = regex.compile(r"\d+")
_OPEN_NUMBER = regex.compile(r"\d[.,:'’]?$")
_NUMBER_GOES_ON = regex.compile(r"[.,]\d")
_CONTEXT = 20
_GONE = "\0"


@dataclass(eq=False)
class Verbatim:
    span: Span
    # The share of the sentence's words before it, and the characters on either side.
    place: float
    left: str
    right: str
    after_mark: bool


class _Edit(NamedTuple):
    """A stretch of the translation that gives way to a piece between two spacings, or to nothing."""

    start: int
    end: int
    piece: Verbatim | None
    spacing: tuple[str, str] = ("", "")


def locate(text: str, spans: Sequence[Span]) -> list[Verbatim]:
    rest = outside(text, spans)
    words = list(accumulate(len(_WORD.findall(part)) for part in rest))
    return [
        Verbatim(
            span,
            before / max(1, words[-1]),
            text[max(0, span.start - 1) : span.start],
            text[span.end : span.end + 1],
            bool(_MARK.match(left.rstrip()[-1:])),
        )
        for span, before, left in zip(spans, words, rest, strict=False)
    ]


def hide(text: str, spans: Sequence[Span]) -> tuple[str, list[Span]]:
    """What a model without markers reads: of the spans, only numbers and codes.

    A span takes along any brackets around it, and a mark that followed it now follows the word before.
    """
    spans = [_with_its_brackets(text, span) for span in spans]
    rest = outside(text, [span for span in spans if span.kind not in ("number", "code")])
    return "".join(("" if _MARK.match(part) else " ") + part.strip() for part in rest), spans


def _with_its_brackets(text: str, span: Span) -> Span:
    around = text[max(0, span.start - 1) : span.start] + text[span.end : span.end + 1]
    if span.kind == "text" and _ENCLOSED.fullmatch(around) and not span.is_message:
        return Span(span.start - 1, span.text.join(around), "text")
    return span


def put_back(translation: str, pieces: Sequence[Verbatim]) -> str:
    edits = [*_at_markers(translation, pieces), *_at_written_text(translation, pieces)]
    if not (edits or pieces):
        return translation
    placed = {edit.piece for edit in edits}
    edits += _by_place(translation, [piece for piece in pieces if piece not in placed], edits)
    edits.sort(key=lambda edit: (edit.start, edit.end))
    between, order, done = [""], [], 0
    for start, end, piece, spacing in edits:
        between[-1] += translation[done:start]
        done = max(done, end)
        if piece:
            between[-1] += spacing[0]
            between.append(spacing[1])
            order.append(piece)
    between[-1] += translation[done:]
    return _joined([_SPACES.sub(" ", text) for text in between], _nested(order, pieces))


def _queues(pieces: Iterable[Verbatim]) -> defaultdict[str, deque[Verbatim]]:
    """By what a model writes for them."""
    queues: defaultdict[str, deque[Verbatim]] = defaultdict(deque)
    for piece in pieces:
        queues[piece.span.marker or piece.span.text].append(piece)
    return queues


def _at_markers(translation: str, pieces: Sequence[Verbatim]) -> Iterator[_Edit]:
    waiting = _queues(piece for piece in pieces if piece.span.marker)
    for found in _MARKER.finditer(translation):
        yield _Edit(found.start(), found.end(), waiting[found[0]].popleft() if waiting[found[0]] else None)


def _at_written_text(translation: str, pieces: Sequence[Verbatim]) -> list[_Edit]:
    """What the model spelt out itself. Its numbers are checked, and its repeats and inventions go."""
    numbers = [piece for piece in pieces if piece.span.kind == "number" and not piece.span.marker]
    edits = list(_at_their_digits(translation, numbers))
    copied = {edit.piece for edit in edits}
    lost = deque(piece for piece in numbers if piece not in copied)
    characters = list(_MARKER.sub(_GONE, translation))
    for start, end, _, _ in edits:
        characters[start:end] = _GONE * (end - start)
    text = "".join(characters)
    keys = {piece.span.key for piece in pieces}
    codes = _queues(piece for piece in pieces if piece.span.kind == "code" and not piece.span.marker)
    for span in find_spans(text):
        # The 3 of 3月 is a word, which may well stand beside the 3 of 3日.
        in_word = span.kind == "number" and text[span.end : span.end + 1].isalpha()
        # As after any number, the percent sign of 13%ige starts no placeholder.
        is_invented = span.text[0] in "%{<" and not text.startswith(f"{_GONE}%", max(0, span.start - 1))
        if codes[span.text]:
            edits.append(_Edit(span.start, span.end, codes[span.text].popleft()))
        elif (span.key in keys and not in_word) or is_invented:
            edits.append(_Edit(span.start, span.end, None))
        elif lost and span.kind == "number":
            edits.append(_Edit(span.start, span.end, lost.popleft()))
    return edits


def _at_their_digits(translation: str, numbers: list[Verbatim]) -> Iterator[_Edit]:
    """Where the model has copied a number, though Moses may have made `10: 30` of it."""
    groups = list(_DIGITS.finditer(translation)) if numbers else []
    unused: defaultdict[str, deque[int]] = defaultdict(deque)
    for index, group in enumerate(groups):
        unused[group[0]].append(index)
    used: set[int] = set()
    for piece in numbers:
        wanted = _DIGITS.findall(piece.span.text)
        for first in list(islice(unused[wanted[0]], _CONTEXT)):
            found, places = groups[first : first + len(wanted)], range(first, first + len(wanted))
            start, end = found[0].start(), found[-1].end()
            if (
                [group[0] for group in found] == wanted
                and used.isdisjoint(places)
                and end - start <= len(piece.span.text) + 2 * (len(wanted) - 1)
                and not _OPEN_NUMBER.search(translation, max(0, start - 2), start)
                and not _NUMBER_GOES_ON.match(translation, end)
            ):
                used.update(places)
                unused[wanted[0]].remove(first)
                has_sign = not piece.span.text[0].isdecimal() and translation[start - 1 : start] in [*"-−+"]
                yield _Edit(start - has_sign, end, piece)
                break


def _by_place(translation: str, pieces: list[Verbatim], taken: list[_Edit]) -> Iterator[_Edit]:
    words = list(_SPACED_WORD.finditer(translation))
    inside = {place: edit.end for edit in taken for place in range(edit.start + 1, edit.end)}
    count = 0
    for piece in pieces:
        count = max(count, round(piece.place * len(words)))
        if piece.span.kind == "opening" and words:
            count = min(count, len(words) - 1)
            at, spacing = words[count].start(0 if piece.left.isspace() or not piece.left else 1), ("", "")
            count += piece.right != "<"
        elif not piece.right:
            at, spacing = len(translation), (" " * (piece.left.isspace() or piece.span.kind == "number"), "")
        elif count:
            at, spacing = words[count - 1].end(0 if piece.after_mark else 1), (" ", "")
        else:
            at, spacing = 0, ("", " " * (piece.right.isspace() or bool(piece.left)))
        at = inside.get(at, at)
        yield _Edit(at, at, piece, spacing)


def _nested(order: list[Verbatim], pieces: Sequence[Verbatim]) -> list[Verbatim]:
    """If the tags cross, they take the same places in the order of the source."""
    unclosed: list[Span] = []
    for piece in order:
        if piece.span.kind == "opening":
            unclosed.append(piece.span)
        elif piece.span.kind == "closing" and not (unclosed and unclosed.pop() is piece.span.partner):
            tags = (piece for piece in pieces if piece.span.partner)
            return [next(tags) if piece.span.partner else piece for piece in order]
    return order


def _joined(between: list[str], order: list[Verbatim]) -> str:
    """Tags close up to their words. Nothing else may run into its neighbour and so become another thing."""
    for index, piece in enumerate(order):
        kind, text = piece.span.kind, piece.span.text
        if kind == "opening" and not piece.right.isspace():
            between[index + 1] = between[index + 1].lstrip(" ")
        elif kind == "closing" and not piece.left.isspace():
            between[index] = between[index].rstrip(" ")
        if kind != "closing" and _CASED.match(between[index][-1:]) and not piece.left.isalpha():
            between[index] += " "
        right = between[index + 1][:_CONTEXT]
        runs_on = (longer := PROTECTED.match(text + right)) and longer.end() > len(text)
        if runs_on or (
            kind not in ("opening", "number") and _CASED.match(right) and not piece.right.isalpha()
        ):
            between[index + 1] = f" {between[index + 1]}"
    parts = [between[0].lstrip(" ")]
    for before, piece, after in zip([None, *order], order, between[1:], strict=False):
        left = (before.span.text if before else "")[-2:] + parts[-1][-2:]
        were_apart = before and before.span.end != piece.span.start and not before.span.partner
        if (were_apart and not (parts[-1] or piece.span.partner)) or (
            piece.span.kind == "number" and _OPEN_NUMBER.search(left)
        ):
            parts.append(" ")
        parts += [piece.span.text, after]
    return "".join(parts).rstrip(" ")
