"""What BPE and unigram models share: words become ids one at a time, and each word only once."""

from array import array
from collections.abc import Callable, Sequence

import numpy as np

from kinmt.text.casing import lower_and_tag
from kinmt.text.sentences import Sentences
from kinmt.text.vocabulary import PAD, UNKNOWN, Vocabulary

_CACHED_WORDS = 1_000_000


class _WordIds(dict[str, bytes]):
    """Packed, so that a whole block of text is encoded by one join. A line's end stands for padding."""

    def __init__(self, split: Callable[[str], list[int]]) -> None:
        self._split = split

    def __missing__(self, word: str) -> bytes:
        if len(self) >= _CACHED_WORDS:
            self.clear()
        self[word] = ids = array("i", [PAD] if word == "\n" else self._split(word) if word else []).tobytes()
        return ids


class Segmenter:
    def __init__(self, vocabulary: Vocabulary, split: Callable[[str], list[int]]) -> None:
        self.vocabulary, self._split = vocabulary, split
        self._caches = {False: _WordIds(split), True: _WordIds(self._split_and_tag)}

    def of(self, language: str) -> "Segmenter":
        return self

    def encode(self, tokenized: str, inline_casing: bool = False) -> list[int]:
        return array("i", b"".join(map(self._caches[inline_casing].__getitem__, tokenized.split()))).tolist()

    def encode_lines(self, tokenized: Sequence[str], inline_casing: bool = False) -> Sentences:
        words = " \n ".join([*tokenized, ""]).split(" ")
        ids = np.frombuffer(b"".join(map(self._caches[inline_casing].__getitem__, words)), np.int32)
        return Sentences(ids[ids != PAD], np.diff(np.flatnonzero(ids == PAD), prepend=-1) - 1)

    def cost(self, word: str) -> tuple[bool, int, int]:
        """A word's usual spelling has fewer tokens than its others, or else earlier ones."""
        ids = self._split(word)
        return UNKNOWN in ids, len(ids), max(ids)

    def _split_and_tag(self, word: str) -> list[int]:
        lowered, tag = lower_and_tag(word)
        return self._split(lowered) + ([self.vocabulary.ids[tag]] if tag else [])
