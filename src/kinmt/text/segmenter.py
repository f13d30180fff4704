"""What BPE and unigram models share: words become ids one at a time, and each word only once."""

from collections.abc import Callable
from functools import lru_cache

from kinmt.text.casing import lower_and_tag
from kinmt.text.vocabulary import Vocabulary

_CACHED_WORDS = 500_000


class Segmenter:
    def __init__(self, vocabulary: Vocabulary, split: Callable[[str], list[int]]) -> None:
        self.vocabulary = vocabulary
        self._word_ids = lru_cache(_CACHED_WORDS)(split)
        self._tagged_word_ids = lru_cache(_CACHED_WORDS)(self._split_and_tag)

    def encode(self, tokenized: str, inline_casing: bool = False) -> list[int]:
        ids: list[int] = []
        for word_ids in map(self._tagged_word_ids if inline_casing else self._word_ids, tokenized.split()):
            ids += word_ids
        return ids

    def _split_and_tag(self, word: str) -> list[int]:
        lowered, tag = lower_and_tag(word)
        return self._word_ids(lowered) + ([self.vocabulary.ids[tag]] if tag else [])
