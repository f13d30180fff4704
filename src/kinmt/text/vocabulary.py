"""Tokens and their ids.

A token that ends a word ends in a space. No word holds one, so no text can be mistaken for a marker, and
decoding is a plain join. The special symbols have fixed ids and no spelling, so text cannot name them.
"""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from kinmt.files import read_json, write_json
from kinmt.text.casing import TAGS
from kinmt.text.markers import HINTS, MARKERS

if TYPE_CHECKING:
    import numpy as np

PAD, END, UNKNOWN, MASK = range(4)
RESERVED = 4
WORD_END = " "
VOCABULARY_FILE = "vocabulary.json"
MARKER_SUBWORDS = [marker + WORD_END for marker in MARKERS]
MARKER_IDS = {marker: index for index, marker in enumerate(MARKERS, RESERVED)}
_SILENT_SUBWORDS = {*TAGS, *(hint + WORD_END for hint in HINTS)}


def allowed_subwords(recorded: "np.ndarray", has_markers: bool) -> "np.ndarray":
    """What output may hold, given the tokens `recorded` for its language. With none, every real token.

    Markers are not among them, so that they can only be copied from a source.
    """
    allowed = recorded | ~recorded.any()
    allowed[: RESERVED + len(MARKERS) * has_markers] = False
    allowed[END] = True
    return allowed


class Vocabulary:
    def __init__(self, subwords: Sequence[str]) -> None:
        self.subwords = [""] * RESERVED + list(subwords)
        self.ids = {subword: index for index, subword in enumerate(subwords, RESERVED)}
        self._spellings = ["" if subword in _SILENT_SUBWORDS else subword for subword in self.subwords]
        self.has_markers = self.subwords[RESERVED : RESERVED + len(MARKERS)] == MARKER_SUBWORDS

    def __len__(self) -> int:
        return len(self.subwords)

    def decode(self, ids: Iterable[int]) -> str:
        return " ".join("".join([self._spellings[index] for index in ids]).split())

    def halves(self) -> list[tuple[int, int]]:
        """For each id the two earliest tokens that spell it together, or two paddings if none do."""

        def earliest(subword: str) -> tuple[int, int]:
            cuts = [(subword[:cut], subword[cut:]) for cut in range(1, len(subword))]
            known = [
                (self.ids[left], self.ids[right])
                for left, right in cuts
                if left in self.ids and right in self.ids
            ]
            return min(known, key=max, default=(PAD, PAD))

        return list(map(earliest, self._spellings))

    def pieces(self) -> list[str]:
        """Each id as fastBPE writes it, for people and other tools: `@@` marks a word that goes on."""
        marked = [
            subword[:-1] if subword.endswith(WORD_END) else f"{subword}@@".replace(" ", "\u2581")
            for subword in self.subwords[RESERVED:]
        ]
        return ["<pad>", "</s>", "<unk>", "<mask>", *marked]

    def piece_ids(self) -> dict[str, int]:
        """The inverse of `pieces`, for tokens of text only."""
        first = RESERVED + len(MARKERS) * self.has_markers
        return {piece: index for index, piece in enumerate(self.pieces()) if index >= first}

    def save(self, folder: Path) -> None:
        write_json(folder / VOCABULARY_FILE, self.subwords[RESERVED:])

    @classmethod
    def load(cls, folder: Path) -> "Vocabulary":
        return cls(read_json(folder / VOCABULARY_FILE))
