"""The default tokeniser. It knows no language, and `detokenize` undoes it exactly for any text.

Punctuation is set apart from words, and carries a joiner on each side that had no space, as in OpenNMT's
tokeniser: `“Stop!”` becomes `“￭ Stop ￭! ￭”`. So a word has the same tokens wherever it stands.
"""

import re
from functools import lru_cache

import regex

from kinmt.corpus.words import WORD
from kinmt.text.markers import ESCAPE, MARKERS, SPACE_STAND_INS, SPACES

JOINER = "￭"
_CACHED_CHUNKS = 500_000

_PIECE = regex.compile(rf"({WORD.pattern}|\d+|[{MARKERS}])|((.)(?:\3|[\p{{M}}\u200d])*)", regex.DOTALL)
_STAND_INS = f"{SPACE_STAND_INS[0]}-{SPACE_STAND_INS[-1]}"
_OWN_CHARACTER = re.compile(f"[{JOINER}{_STAND_INS}{ESCAPE}]")
_ESCAPED = re.compile(f"{ESCAPE}(0[0-9a-f]{{5}}|10[0-9a-f]{{4}})")
_OTHER_SPACES = SPACES.replace(" ", "")
_IS_UNUSUAL = re.compile(f"[{JOINER}{_STAND_INS}{ESCAPE}{_OTHER_SPACES}]")
_UNUSUAL_SPACING = re.compile(rf"[{SPACES}]{{2,}}|[{_OTHER_SPACES}]|\A | \Z")
_STAND_IN = re.compile(f" ?([{_STAND_INS}]) ?")
_JOINT = re.compile(f" ?{JOINER} ?")
_TO_STAND_INS = str.maketrans(SPACES, SPACE_STAND_INS)
_TO_SPACES = dict(zip(SPACE_STAND_INS, SPACES, strict=True))


def tokenize(line: str) -> str:
    chunks = line.split(" ")
    if "" in chunks or JOINER in line or (not line.isprintable() and _IS_UNUSUAL.search(line)):
        line = _OWN_CHARACTER.sub(lambda found: f"{ESCAPE}{ord(found[0]):06x}", line)
        line = _UNUSUAL_SPACING.sub(lambda found: f" {' '.join(found[0].translate(_TO_STAND_INS))} ", line)
        chunks = line.split()
    return " ".join([chunk if chunk.isalpha() else _split(chunk) for chunk in chunks])


def detokenize(text: str) -> str:
    text = _STAND_IN.sub(lambda found: _TO_SPACES[found[1]], _JOINT.sub("", text))
    return _ESCAPED.sub(lambda found: chr(int(found[1], 16)), text)


@lru_cache(_CACHED_CHUNKS)
def _split(chunk: str) -> str:
    """A joiner goes on the mark that leans against its neighbour, or stands alone if neither is a mark."""
    pieces = _PIECE.findall(chunk)
    first_word = next((index for index, (word, _, _) in enumerate(pieces) if word), 0)
    written = []
    for index, (word, mark, _) in enumerate(pieces):
        if index and (index <= first_word or (word and pieces[index - 1][1])):
            written.append(f"{JOINER} ")
        elif index:
            written.append(f" {JOINER}" if mark else f" {JOINER} ")
        written.append(word or mark)
    return "".join(written)
