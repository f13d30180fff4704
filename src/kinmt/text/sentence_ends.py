"""Where a line's sentences end, and which list marks start them."""

from collections.abc import Iterator

import regex

from kinmt.corpus.words import WORD
from kinmt.text.conventions import Conventions
from kinmt.text.markers import CLOSERS, OPENERS

# Unicode's sentence terminals, the ellipsis, the Tibetan and Khmer stops, and the Greek question mark.
STOPS = r"\p{Sentence_Terminal}…།༎។៕\u037e"
# These need no space after them, and leave no doubt.
_OWN_STOP = regex.compile(rf"(?![.!?…．․﹒])[{STOPS}]")
_CLOSING = rf"\p{{Pe}}\p{{Pi}}\p{{Pf}}\"'{CLOSERS}"
_NEXT_WORD = regex.compile(
    rf"[\p{{Ps}}\p{{Pi}}\p{{Pf}}\p{{Pd}}\"'¿¡\s{OPENERS}]{{0,200}}+({WORD.pattern}|\S)"
)
_LAST_WORD = regex.compile(r"(?r)(?<![\p{L}\p{M}\d])[\p{L}\p{M}\d][\p{L}\p{M}\d.,'’+]{0,60}")
_INITIALS = regex.compile(r"(?:\p{L}\p{M}*\p{L}?\.)*\p{L}\p{M}*")
_SMALL_NUMBER = regex.compile(r"\d{1,3}|(?:\d{1,2}\.)+\d{1,2}|[IVX]{2,5}")
_LIST_MARK = regex.compile(
    r"(?:[(（]?(?:\d{1,3}[a-z]?|\p{Ll}|[ivx]{2,4})[)）]|[-–—*+•‣▪◦·●■>]|#{1,6}"
    r"|(?P<dotted>(?:\d{1,3}\.){1,5}|(?:[IV]|[IVX]{2,5})\.))\s++(?=\S)|(?:（\d{1,3}）|\d{1,3}、|[•①-⑳])(?=\S)"
)


def after_list_mark(line: str, start: int = 0, ordinals: bool = True) -> int:
    """Where the text goes on after any list marks at `start`. With `ordinals`, `1. maja` is a date."""
    while found := _LIST_MARK.match(line, start):
        if found["dotted"] and ordinals and _is_lower_case(line[found.end()]):
            break
        start = found.end()
    return start


def _is_lower_case(letter: str) -> bool:
    """Georgian letters count as lower case in Unicode, but start sentences as they are."""
    return letter.title() != letter and letter.islower()


class SentenceEnds:
    """For one language."""

    def __init__(self, conventions: Conventions) -> None:
        self._conventions = conventions
        self._abbreviations, self._starters = set(conventions.abbreviations), set(conventions.starters)
        self._forms = set(conventions.forms)
        stops = STOPS + regex.escape(conventions.stops)
        self._candidate = regex.compile(
            rf"(?P<stop>[{stops}]++|(?<=\p{{Greek}});)"
            rf"(?:[{_CLOSING}]|\s[»›](?!\S))*+(?P<space>\s*+)(?=\S)"
        )

    def gaps(self, line: str) -> Iterator[tuple[int, int]]:
        """What stands before each sentence: its spacing and list marks, from one place to another."""
        start = after_list_mark(line, len(line) - len(line.lstrip()), self._conventions.ordinals)
        yield 0, start
        # Whoever starts a line without a capital will not give one to its later sentences.
        by_capitals = self._conventions.capitalises and not _is_lower_case(line[start : start + 1])
        for found in self._candidate.finditer(line, start):
            if found.start() > start and self._ends(line, found, by_capitals):
                gap = found.start("space")
                # An opening quotation mark can look like a closing one.
                if not found["space"] and line[gap - 1] in "“‘«":
                    gap -= 1
                start = after_list_mark(line, found.end() if found["space"] else gap)
                yield gap, start

    def _ends(self, line: str, found: regex.Match, by_capitals: bool) -> bool:
        stop, next_word = found["stop"], _NEXT_WORD.match(line, found.end())
        following = next_word[1] if next_word else ""
        if not following or following in ",;:.!?)]、，":
            return False
        if not found["space"]:
            # Japanese and Chinese go on after a quotation: 「はい。」と言った。
            return bool(_OWN_STOP.match(stop)) and line[found.end() - 1] not in "」』）)"
        if _OWN_STOP.match(stop):
            return True
        last = _LAST_WORD.match(line, 0, found.start())
        is_bare = last and found.end("stop") == found.start("space")
        if by_capitals and _is_lower_case(following[0]) and following.islower():
            return bool(stop == "." and is_bare and self._is_a_long_word(last[0]))
        if stop != ".":
            return following[0].isupper() or "!" in stop or "?" in stop or stop[0] not in ".…"
        if not is_bare:
            return True
        if next_word and len(following) == 1 and line.startswith(".", next_word.end()) and len(last[0]) == 1:
            return False
        return following in self._starters or not self._may_go_on(last[0], following)

    def _is_a_long_word(self, word: str) -> bool:
        return len(word) > 4 and word in self._forms and word.lower() not in self._abbreviations

    def _may_go_on(self, word: str, following: str) -> bool:
        """Whether the dot after `word` may be that of an abbreviation, an initial or an ordinal."""
        has_odd_capital = following not in self._forms and following.lower() in self._forms
        if _SMALL_NUMBER.fullmatch(word):
            return self._conventions.ordinals and not has_odd_capital
        if word.lower() in self._abbreviations:
            return True
        if _INITIALS.fullmatch(word):
            return not (word.islower() and word in self._forms and following[0].isupper())
        if len(word) == 2 and word[0].isupper() and word.lower() not in self._forms:
            return not has_odd_capital or word.istitle()
        if word in self._forms or word.lower() in self._forms or not word.isalpha() or len(word) > 4:
            return False
        # A short word that the corpora lack: Prof. Nowak, or Abs. 2.
        return following[0].isdecimal() or (word.istitle() and not has_odd_capital)
