"""A model's text pipeline: the steps between a sentence and its ids, for training and translating alike."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from kinmt.text.bpe import Bpe
from kinmt.text.conventions import Conventions, load_conventions
from kinmt.text.pieces import Pieces
from kinmt.text.sentences import Sentences
from kinmt.text.settings import TextFormat
from kinmt.text.truecasing import Casing, Look
from kinmt.text.unigram import Unigram


def load_segmenter(folder: Path) -> Bpe | Unigram | Pieces:
    kinds: dict[str, type[Bpe | Unigram | Pieces]] = {"bpe": Bpe, "unigram": Unigram, "pieces": Pieces}
    return kinds[TextFormat.load(folder).subwords].load(folder)


class TextPipeline:
    """From a subwords folder or a model folder."""

    def __init__(self, folder: Path) -> None:
        self.format, self.segmenter = TextFormat.load(folder), load_segmenter(folder)
        self.vocabulary = self.segmenter.vocabulary
        self.conventions = load_conventions(folder) if self.format.has_conventions else {}
        self.casing = cache(self._casing)

    def _casing(self, language: str) -> Casing:
        conventions = self.conventions.get(language, Conventions())
        return Casing(conventions, self.segmenter.of(language).cost, self.format.truecase)

    def encode_source(self, tokenized: str, language: str) -> tuple[list[int], Look]:
        plain, look = self.casing(language).plain(tokenized)
        if language in self.format.inline_casing:
            return self.segmenter.encode(tokenized, inline_casing=True), Look(look.first_capital)
        return self.segmenter.of(language).encode(plain), look

    def encode_corpus(self, tokenized: Sequence[str], language: str, inline_casing: bool) -> Sentences:
        """With Moses or no tokeniser, training text keeps its capitals, as the papers' does."""
        casing = self.casing(language)
        if self.format.tokenizer.is_reversible and not inline_casing:
            tokenized = list(map(casing.plain_text, tokenized))
        elif not inline_casing:
            tokenized = list(map(casing.truecased, tokenized))
        return self.segmenter.of(language).encode_lines(tokenized, inline_casing)
