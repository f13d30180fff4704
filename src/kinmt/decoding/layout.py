"""Cutting a line into the sentences that a model translates, and the spacing and marks that stay."""

from bisect import bisect
from collections.abc import Callable

import regex

from kinmt.corpus.words import LETTERS
from kinmt.text.conventions import Conventions
from kinmt.text.markers import CLOSERS, OPENERS, SLOTS
from kinmt.text.protected import Span, find_spans
from kinmt.text.sentence_ends import SentenceEnds

_BREAK = regex.compile(r"[\t\n\r\v\f\u2028\u2029]")
# No sentence runs across one of these, or across a closing tag whose opening one is on another line.
_BLOCK_TAG = regex.compile(r"</?(?i:p|div|br|hr|li|[uod]l|d[td]|t[rdh]|table|h[1-6]|title|option)[\s/>]")
_FILLERS = {"opening": OPENERS[0], "closing": CLOSERS[0]}
Gap = tuple[int, int]


class Layout:
    """For one language."""

    def __init__(self, conventions: Conventions) -> None:
        self._ends = SentenceEnds(conventions)

    def split(self, line: str) -> tuple[list[str], list[str]]:
        """Sentences, some of them empty, and what stands after each. Together they spell the line."""
        spans = find_spans(line, numbers=False)
        masked = _masked(line, spans)
        gaps = [found.span() for found in _BREAK.finditer(masked)]
        gaps = sorted(gaps + [(span.start, span.end) for span in spans if _parts_sentences(span)])
        for start, end in _between(gaps, len(line)):
            gaps += [(start + left, start + right) for left, right in self._ends.gaps(masked[start:end])]
        # A pair of tags around a gap stays where it is.
        starts = sorted(start for start, _ in gaps)
        gaps += [
            (span.start, span.end)
            for span in spans
            if span.partner and _holds_any(starts, *sorted((span.start, span.partner.start)))
        ]
        edges = [0, 0]
        for start, end in _between(sorted(gaps), len(line)):
            if text := line[start:end].strip():
                start = line.index(text, start)
                edges += [start, start + len(text)]
        parts = [line[start:end] for start, end in zip(edges, [*edges[1:], len(line)], strict=True)]
        return parts[::2], parts[1::2]


def peel(
    text: str, spans: list[Span], starts_a_sentence: Callable[[str], bool]
) -> tuple[str, str, list[Span], str]:
    """What stands before a sentence, the sentence with its own spans, and what stands after it.

    Tags around it, emoji at its ends and a link before it need no model.
    """

    def is_outside(span: Span) -> bool:
        word = LETTERS.match(text, span.end + 1) if text.startswith(" ", span.end) else None
        is_loose = span.kind in ("text", "tag") and not span.is_message
        return _is_ornament(span) or bool(is_loose and word and starts_a_sentence(word[0]))

    start, end, first, last = 0, len(text), 0, len(spans) - 1
    while first <= last:
        head, tail = spans[first], spans[last]
        if head.start == start and head.partner is tail and tail.end == end:
            start, end, first, last = head.end, tail.start, first + 1, last - 1
        elif head.start == start and is_outside(head):
            start, first = head.end, first + 1
        elif tail.end == end and _is_ornament(tail):
            end, last = tail.start, last - 1
        else:
            break
        start += start < end and text[start] == " "
        end -= start < end and text[end - 1] == " "
    for span in spans[first : last + 1]:
        span.start -= start
    return text[:start], text[start:end], spans[first : last + 1], text[max(start, end) :]


def _is_ornament(span: Span) -> bool:
    stands_for_words = LETTERS.search(span.text) or span.text[0] in "%{$"
    return span.kind == "text" and (span.text == "\\n" or not stands_for_words)


def _masked(line: str, spans: list[Span]) -> str:
    """Of the same length, with no stop or break left inside a span. An escaped line end counts as spacing."""
    parts, done = [], 0
    for span in spans:
        filler = " " if span.text == "\\n" else _FILLERS.get(span.kind, SLOTS[0])
        parts += [line[done : span.start], filler * len(span.text)]
        done = span.end
    return "".join(parts) + line[done:]


def _parts_sentences(span: Span) -> bool:
    return span.kind not in ("text", "code") and bool(
        _BLOCK_TAG.match(span.text) or (span.kind == "tag" and span.text.startswith("</"))
    )


def _between(gaps: list[Gap], length: int) -> list[Gap]:
    """What is left of a line beside these sorted gaps, which may overlap."""
    rest, done = [], 0
    for start, end in [*gaps, (length, length)]:
        if start > done:
            rest.append((done, start))
        done = max(done, end)
    return rest


def _holds_any(places: list[int], start: int, end: int) -> bool:
    return bisect(places, start) < bisect(places, end)
