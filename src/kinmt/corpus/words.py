"""What a word is, in any script. The tokeniser, casing, cleaning and the rewriter all ask here."""

from collections.abc import Sequence

import regex

# Signs that practical orthographies use as letters, such as + for a vowel or = for a click.
_SIGN = r"+=|~^´"
# Tone numbers, and 7 for a glottal stop.
DIGITS_IN_A_WORD = r"(?<=\p{Cased}\p{M}{0,3})\d{1,2}(?![.,:]?\d)"
# Letters with their accents, vowel signs and joiners.
LETTERS = regex.compile(rf"[{_SIGN}]?\p{{L}}(?:[\p{{L}}\p{{M}}\u200c\u200d{_SIGN}]++|{DIGITS_IN_A_WORD})*+")
# Apostrophes, hyphens, the Tibetan tsheg: any one mark that ends no clause and opens no quotation.
_INNER_MARK = r"(?![\p{Terminal_Punctuation}\"/\\…])[\p{Po}\p{Pc}\-‐‑‘’`]"
WORD = regex.compile(rf"{LETTERS.pattern}(?:{_INNER_MARK}{LETTERS.pattern})*+")

# The inside of a character class: scripts that put no spaces between words.
_IDEOGRAPHS = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Yi}"
_RUN_ON_LETTERS = r"\p{Line_Break=Complex_Context}\p{Tibetan}\p{Javanese}\p{Balinese}"
UNSPACED = _IDEOGRAPHS + _RUN_ON_LETTERS
UNSPACED_LETTER = regex.compile(f"[{UNSPACED}]")
# About the length of an English word's translation. U+1361 is the Ethiopic word space.
_ROUGH_WORD = regex.compile(
    rf"\p{{Han}}{{1,2}}|[{_IDEOGRAPHS}ー]{{1,4}}|[{_RUN_ON_LETTERS}]{{1,5}}|[^\s\u200b\u1361{UNSPACED}]+"
)
_FIRST_UNSPACED_CHARACTER = regex.compile("[\u0e00-\U0010ffff]")
_NEEDS_ROUGH_COUNT = regex.compile(f"[\u1361{UNSPACED}]")


def count_words(line: str) -> int:
    """By spaces, or in a script without them, by length."""
    if line.isascii() or not (_FIRST_UNSPACED_CHARACTER.search(line) and _NEEDS_ROUGH_COUNT.search(line)):
        return len(line.split())
    return sum(any(map(str.isalnum, word)) for word in _ROUGH_WORD.findall(line)) or 1


def is_unspaced(text: str) -> bool:
    return 2 * len(UNSPACED_LETTER.findall(text)) > sum(map(str.isalpha, text))


def bleu_tokenizer_for(language: str, references: Sequence[str]) -> str:
    """sacreBLEU's tokeniser for the script of these lines. Its own for Japanese needs a further install."""
    text = "".join(references[:1000])
    if regex.match(r"(?:zh|yue)(?![a-z])", language):
        return "zh"
    if not is_unspaced(text):
        return "13a"
    return "zh" if len(regex.findall(r"\p{Han}", text)) > 0.9 * len(UNSPACED_LETTER.findall(text)) else "char"
