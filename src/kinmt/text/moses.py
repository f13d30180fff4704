"""sacremoses' tokeniser, several times as fast and with the same output.

Once symbols are set apart, Moses changes only words that hold a dot, a comma or an apostrophe. What it does
to one depends on whether it starts the line and on how the next word starts. So sacremoses sees just those
words, each in a stand-in for its context, and its answers are remembered.
"""

import re
from functools import cache, lru_cache

from sacremoses import MosesTokenizer

_CACHED_WORDS = 200_000
_LAST_BASIC_CHARACTER = "\uffff"


class _Rules(MosesTokenizer):
    """The original builds a set of all letters for each word that it tests."""

    def __init__(self, language: str) -> None:
        super().__init__(language)
        self.lower_case, self._letters = frozenset(self.IsLower), frozenset(self.IsAlpha)

    def islower(self, text: str) -> bool:
        return self.lower_case.issuperset(text)

    def isanyalpha(self, text: str) -> bool:
        return not self._letters.isdisjoint(text)


class Moses:
    def __init__(self, language: str) -> None:
        self._rules = rules = _Rules(language)
        self.abbreviations = frozenset(rules.NONBREAKING_PREFIXES)
        # `re` looks basic characters up in a table, but goes through all others one by one.
        basic = "".join([character for character in rules.IsAlnum if character <= _LAST_BASIC_CHARACTER])
        self._maybe_symbol = re.compile(f"[^{re.escape(basic)} .,'`-]")
        symbol, padded = rules.PAD_NOT_ISALNUM
        self._pad = cache(lambda character: symbol.sub(padded, character))
        self._split_word = lru_cache(_CACHED_WORDS)(self._split_in_context)

    def tokenize(self, line: str) -> str:
        """`line` has single spaces and no control characters."""
        if "' '" in line:  # The one place where a rule's match takes a space from the next word.
            return " ".join(self._rules.tokenize(line, escape=False))
        words = self._maybe_symbol.sub(lambda found: self._pad(found[0]), line).replace(", ", " , ").split()
        last = len(words) - 1
        for index, word in enumerate(words):
            if word.isalnum() or len(word) == 1:
                continue
            if index < last:
                words[index] = self._split_word(word, index == 0, self._stand_in(words[index + 1][0]))
            elif word[-1] == "." and (stem := word[:-1]).isalnum() and stem not in self.abbreviations:
                words[index] = f"{stem} ."
            else:
                words[index] = self._split_word(word, index == 0, "")
        return " ".join(words)

    def _stand_in(self, initial: str) -> str:
        return "a" if initial in self._rules.lower_case else "0" if "0" <= initial <= "9" else "A"

    def _split_in_context(self, word: str, is_first: bool, next_word: str) -> str:
        parts = self._rules.tokenize(f"{'' if is_first else 'A'} {word} {next_word}", escape=False)
        return " ".join(parts[0 if is_first else 1 : -1 if next_word else None])
