"""Units and their ids.

A unit that ends a word ends in a space. No word holds one, so no text can be mistaken for a marker, and
decoding is a plain join. The special symbols have fixed ids and no spelling, so text cannot name them.
"""

from collections.abc import Iterable, Sequence
from pathlib import Path

from kinmt.files import read_json, write_json
from kinmt.text.casing import TAGS
from kinmt.text.markers import HINTS, MARKERS

PAD, END, UNKNOWN, MASK = range(4)
RESERVED = 4
WORD_END = " "
VOCABULARY_FILE = "vocabulary.json"
MARKER_UNITS = [marker + WORD_END for marker in MARKERS]
MARKER_IDS = {marker: index for index, marker in enumerate(MARKERS, RESERVED)}
_SILENT_UNITS = {*TAGS, *(hint + WORD_END for hint in HINTS)}


class Vocabulary:
    def __init__(self, units: Sequence[str]) -> None:
        self.units = [""] * RESERVED + list(units)
        self.ids = {unit: index for index, unit in enumerate(units, RESERVED)}
        self._spellings = ["" if unit in _SILENT_UNITS else unit for unit in self.units]
        self.has_markers = self.units[RESERVED : RESERVED + len(MARKERS)] == MARKER_UNITS

    def __len__(self) -> int:
        return len(self.units)

    def decode(self, ids: Iterable[int]) -> str:
        return " ".join("".join([self._spellings[index] for index in ids]).split())

    def halves(self) -> list[tuple[int, int]]:
        """For each id the two earliest units that spell it together, or two paddings if none do."""

        def earliest(unit: str) -> tuple[int, int]:
            cuts = [(unit[:cut], unit[cut:]) for cut in range(1, len(unit))]
            known = [
                (self.ids[left], self.ids[right])
                for left, right in cuts
                if left in self.ids and right in self.ids
            ]
            return min(known, key=max, default=(PAD, PAD))

        return list(map(earliest, self._spellings))

    def pieces(self) -> list[str]:
        """Each id as fastBPE writes it, for people and other tools: `@@` marks a word that goes on."""
        marked = [unit[:-1] if unit.endswith(WORD_END) else f"{unit}@@" for unit in self.units[RESERVED:]]
        return ["<pad>", "</s>", "<unk>", "<mask>", *marked]

    def piece_ids(self) -> dict[str, int]:
        """The inverse of `pieces`, for units of text only."""
        first = RESERVED + len(MARKERS) * self.has_markers
        return {piece: index for index, piece in enumerate(self.pieces()) if index >= first}

    def save(self, folder: Path) -> None:
        write_json(folder / VOCABULARY_FILE, self.units[RESERVED:])

    @classmethod
    def load(cls, folder: Path) -> "Vocabulary":
        return cls(read_json(folder / VOCABULARY_FILE))
