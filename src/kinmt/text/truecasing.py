"""Truecasing: a model reads and writes a sentence's first word as it is spelt inside a sentence."""

import re
from collections import Counter
from collections.abc import Callable

# In raw or tokenised text, after any quotation marks, brackets and dashes.
_FIRST_WORD = re.compile(r"([^\w\n]*+)([^\W\d_]\S*)")


def change_first_word(line: str, change: Callable[[str], str]) -> str:
    found = _FIRST_WORD.match(line)
    return found[1] + change(found[2]) + line[found.end() :] if found else line


def first_word(line: str) -> str:
    found = _FIRST_WORD.match(line)
    return found[2] if found else ""


def with_capital(word: str) -> str:
    """Words such as iPhone stay."""
    return word[0].title() + word[1:] if word.islower() else word


def without_capital(word: str) -> str:
    """Only if `with_capital` would bring it back."""
    return word.lower() if with_capital(word.lower()) == word else word


def capitalised(line: str) -> str:
    return change_first_word(line, with_capital)


def truecase_counts(words: Counter[str], first_words: Counter[str]) -> None:
    """Count the `first_words` among `words` in lower case, if that is how they are mostly spelt elsewhere."""
    for word, count in first_words.items():
        lowered = without_capital(word)
        if words[lowered] > words[word] - count >= 0 and lowered != word:
            words[lowered] += count
            words[word] -= count
            if not words[word]:
                del words[word]
