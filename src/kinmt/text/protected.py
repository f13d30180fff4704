"""Text that must come out as it went in: numbers, placeholders, inline tags and addresses.

A model reads and writes a marker in the place of each, and so learns where it goes (Crego et al., 2016).
"""

import re
import unicodedata
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import regex

from kinmt.corpus.words import DIGITS_IN_A_WORD, UNSPACED
from kinmt.text.markers import CLOSERS, ENDINGS, ESCAPE, OPENERS, RESERVED_RANGE, SIZES, SLOTS

_GROUP_SPACE = r" \xa0\u202f\u2009"
_NUMBER = (
    rf"(?:(?<![^\s(>])[-−+])?(?<!\d)(?!{DIGITS_IN_A_WORD})"
    rf"(?:\d{{1,3}}(?:[{_GROUP_SPACE}]\d{{3}}(?!\d))++|\d++)(?:[.,:/'’٫٬\-–]\d++)*+"
)
_IN_URL = rf"[^\s<>\"\u3000-\u303f\uff00-\uff65{UNSPACED}]"
_ADDRESS = "|".join(
    [
        rf"(?:(?<![a-zA-Z])[a-zA-Z]{{2,10}}://|mailto:|(?i:www)\.){_IN_URL}*"
        rf"(?:\([\w.,-]*+\)|(?![.,;:!?)\]'\p{{Pi}}\p{{Pf}}]){_IN_URL})",
        r"(?<![\p{Cased}\d._+-])[\p{Cased}\d._+-]++@[\p{Cased}\d-]++(?:\.[\p{Cased}\d-]++)+",
        # A host's or a file's name, a path, and a handle.
        r"(?<![\p{Cased}\d._-])[a-z\d][a-zA-Z\d_-]{2,}+(?:\.[a-z\d_-]+){0,5}\.[a-z]{2,4}(?![\p{Cased}\d])"
        r"(?:/[\w./-]*[\w/])?",
        r"(?<![^\s(\"'>])(?:(?:~|\.{1,2})?/[\w.-]++/|[A-Z]:\\)[\w./\\-]*[\w/\\]",
        r"(?<![\w@])@[A-Za-z]\w++",
    ]
)
_BRACES = r"\{[^{}]*+\}"
for _ in range(5):
    _BRACES = rf"\{{(?:[^{{}}]++|{_BRACES})*+\}}"
BRACES = regex.compile(_BRACES)
_ICU_CHOICE = re.compile(r"\{\s*[\w.]+\s*,\s*(?:plural|select|selectordinal)\s*,")
_PLACEHOLDER = "|".join(
    [
        rf"[$%#]?{_BRACES}",
        r"%[A-Za-z_]{2,}+%|%[A-Z][A-Z_]{2,}+(?!\p{Ll})",
        r"(?<!\d)%(?:\(\w++\)|\d++\$)?[-+#0']*+(?:\d++|\*)?(?:\.(?:\d++|\*))?(?:hh?|ll?|[Lqjzt])?"
        r"[diouxXeEfFgGcsSprn@]",
        r"%%|%\d(?!\d)",
        r"\$(?:\([\w.-]++\)|[A-Za-z_][A-Za-z\d_]*+\$?|\d(?![.,]?\d))",
        r"\\[nrt]|&(?:[A-Za-z][\w.]{1,30}+|#\d{1,7}|#[xX][0-9a-fA-F]{1,6});",
        r"(?<![\w`])`[^`]{1,200}+`(?![\w`])",
        f"[{RESERVED_RANGE}]++",
    ]
)
# Such as A4 and H1N1.
_CODE = r"(?<![\p{Cased}\d])\p{Lu}++\d[\p{Lu}\d]*+(?:[.,]\d++)*+(?!\p{Ll})"
_ATTRIBUTE = r"\s++[\w:.-]++(?:=(?:\"[^\"]{0,2000}+\"|'[^']{0,2000}+'|[^\s<>\"']++))?"
_TAG = rf"<(?P<slash>/?)(?P<name>[A-Za-z\d][\w:.-]*+)(?:{_ATTRIBUTE}){{0,50}}+\s*+/?>|<!--[^<>]*+>"
PROTECTED = regex.compile(
    rf"(?P<text>[(<\[](?:{_ADDRESS})[)>\]]|{_ADDRESS}|{_PLACEHOLDER})"
    rf"|(?P<code>{_CODE})|(?P<tag>{_TAG})|(?P<number>{_NUMBER})"
)
# Most lines have nothing to protect, and most others only numbers. Both are far quicker to tell.
_MAY_HAVE_ANY = re.compile(rf"[\d%$<{{&@\\`/{RESERVED_RANGE}]|\.[a-z]")
_MAY_HAVE_MORE_THAN_NUMBERS = re.compile(rf"[%$<{{&@\\`/{RESERVED_RANGE}]|\.[a-z]|[^\W\d]\d")
_ONLY_NUMBERS = regex.compile(rf"(?=[\d−+-])(?P<number>{_NUMBER})")
_WHOLE_NUMBER = re.compile(rf"[-−+]?(?:\d+|\d{{1,3}}(?:[.,'’٬{_GROUP_SPACE}]\d{{3}})+)")
# What stands for the `#` of an ICU plural while its branch is translated.
COUNT = "{#}"
_COUNT_PLACEHOLDER = re.compile(rf"%.*[diu]|{re.escape(COUNT)}")

Kind = Literal["number", "code", "text", "tag", "opening", "closing"]


@dataclass(eq=False)
class Span:
    """`opening` and `closing` tags have a `partner` in the same text. Any other tag is a `tag`."""

    start: int
    text: str
    kind: Kind
    partner: "Span | None" = None
    marker: str = ""

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def is_message(self) -> bool:
        """An ICU message, whose branches are text."""
        return bool(_ICU_CHOICE.match(self.text))

    @property
    def key(self) -> str:
        """What it has in common with its translation. Separators and the digits' script may differ."""
        if self.kind != "number":
            return self.text
        return "".join([str(unicodedata.decimal(digit)) for digit in self.text if digit.isdecimal()])


def find_spans(text: str, numbers: bool = True) -> list[Span]:
    if not _MAY_HAVE_ANY.search(text):
        return []
    if not _MAY_HAVE_MORE_THAN_NUMBERS.search(text):
        return [Span(found.start(), found[0], "number") for found in _ONLY_NUMBERS.finditer(text) if numbers]
    spans: list[Span] = []
    unclosed: list[tuple[str, Span]] = []
    waiting: defaultdict[str, int] = defaultdict(int)
    for found in PROTECTED.finditer(text):
        spans.append(span := Span(found.start(), found[0], found.lastgroup))
        name = (found["name"] or "").lower()
        if name and not found["slash"] and not span.text.endswith("/>"):
            unclosed.append((name, span))
            waiting[name] += 1
        elif found["slash"] and waiting[name]:
            while span.partner is None:
                other, opening = unclosed.pop()
                waiting[other] -= 1
                if other == name:
                    _pair_up(opening, span)
    return [span for span in spans if numbers or span.kind != "number"]


def outside(text: str, spans: Sequence[Span]) -> list[str]:
    """What stands before, between and after the spans."""
    edges = [0, *(edge for span in spans for edge in (span.start, span.end)), len(text)]
    return [text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]


def beside_spans(text: str, change: Callable[[str], str]) -> str:
    """Changes all but placeholders, tags and addresses, for each of which `change` sees one character."""
    if not (spans := find_spans(text, numbers=False)):
        return change(text)
    parts = change(ESCAPE.join(outside(text, spans))).split(ESCAPE)
    return "".join([part + span.text for part, span in zip(parts, spans, strict=False)]) + parts[-1]


def _pair_up(opening: Span, closing: Span) -> None:
    opening.kind, opening.partner, closing.kind, closing.partner = "opening", closing, "closing", opening


def assign_markers(spans: Iterable[Span]) -> None:
    """In turn. If a sentence has more spans than there are markers, those that share one keep their order."""
    slots = pairs = 0
    for span in spans:
        if span.kind == "opening" and span.partner:
            span.marker, span.partner.marker = OPENERS[pairs % len(OPENERS)], CLOSERS[pairs % len(OPENERS)]
            pairs += 1
        elif span.kind != "closing":
            span.marker = SLOTS[slots % len(SLOTS)]
            slots += 1


def hints(span: Span) -> str:
    """Enough of a number to inflect its noun: CLDR's plural rules look at its size and last two digits."""
    if span.kind != "number":
        return ENDINGS[5] if _COUNT_PLACEHOLDER.fullmatch(span.text) else ""
    digits = span.key
    last = int(digits[-2:])
    ending = ENDINGS[last if last <= 20 else 27 + last % 10 if last % 10 else 18 + last // 10]
    if not _WHOLE_NUMBER.fullmatch(span.text):
        return SIZES[-1] + ending
    return SIZES[min(len(digits), 5) - 3] + ending if len(digits) > 2 else ending


def with_markers(text: str, spans: Sequence[Span]) -> str:
    """A span without one is left out. A tag gets a space inside, so that its words look like any others."""
    parts, done = [], 0
    for span in spans:
        inner = {"opening": "{} ", "closing": " {}"}.get(span.kind, "{}")
        before = text[done : span.start]
        if span.marker:
            parts += [before, inner.format(" ".join(span.marker + hints(span)))]
        else:
            parts += [before.rstrip(" "), " " * text[span.end : span.end + 1].isalnum()]
        done = span.end
    return "".join(parts) + text[done:]


def mark_row(row: Sequence[str]) -> Sequence[str]:
    """Markers for what all sides have, so that a model learns to keep every marker. The rest stays text."""
    if not (first := find_spans(row[0])):
        return row
    if len(row) == 1:
        assign_markers(first)
        return [with_markers(row[0], first)]
    second = find_spans(row[1])
    candidates: defaultdict[tuple[Kind, str], deque[Span]] = defaultdict(deque)
    for span in second:
        candidates[span.kind, span.key].append(span)
    twins: dict[Span, Span] = {}
    for span in first:
        if span.kind != "closing" and (alike := candidates[span.kind, span.key]):
            twins[span] = twin = alike.popleft()
            if span.partner and twin.partner:
                twins[span.partner] = twin.partner
    assign_markers(twins)
    for span, twin in twins.items():
        twin.marker = span.marker
    return [
        with_markers(text, [span for span in spans if span.marker])
        for text, spans in zip(row, (first, second), strict=True)
    ]
