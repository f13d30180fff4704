"""Cutting a line into the sentences that a model translates, and the spacing and list marks that stay."""

import regex

# A stop ends a sentence after a word that is too long to be an abbreviation or an ordinal number.
_SENTENCE_END = r"(?:[!?…؟।]|(?:\p{Ll}{4}|\p{L}{5}|[)\]\p{Pi}\p{Pf}\"]|\b\d{4})\.)[)\]\p{Pi}\p{Pf}\"']{0,3}"
_SENTENCE_START = r"[(\[\p{Pi}\p{Pf}„‚\"'¿¡]{0,3}[\p{Lu}\p{Lo}]"
_LIST_MARK = r"(?:\(?(?:\d{1,3}[a-z]?|[a-z])\)|[•‣▪◦])"
_BREAKS = (
    rf"^\s*+{_LIST_MARK}\s++(?={_SENTENCE_START})",
    r"^\s++",
    r"(?<!\s)(?:\s++$|[ ]*+[\t\n]\s*+)",
    rf"(?<={_SENTENCE_END})\s++(?={_SENTENCE_START})",
    r"(?<=[。！？])\s*+(?![」』”）。！？])",
)
_BREAK = regex.compile(f"({'|'.join(_BREAKS)})")


def split_line(line: str) -> tuple[list[str], list[str]]:
    """Sentences, some of them empty, and what stands after each. Together they spell the line."""
    parts = _BREAK.split(line)
    return parts[::2], [*parts[1::2], ""]
