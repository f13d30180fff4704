"""A pretrained model's own tokens. One that starts a word starts with a space."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import pairwise
from pathlib import Path

import tokenizers

from kinmt.files import read_json, write_json
from kinmt.text.bpe import Merge, merges_of_tokens
from kinmt.text.segmenter import Segmenter
from kinmt.text.settings import MOST_PIECES
from kinmt.text.vocabulary import RESERVED, UNKNOWN, Vocabulary

SPACE_MARK = "\u2581"
_PIECES_FILE = "pieces.json"
_TRIGRAM = 3


class Pieces(Segmenter):
    """Words are split by the model's SentencePiece or `tokenizers` files, which are its `splitters`.

    The languages in `second` use the last of them. Those in `merged` then join pieces by further `merges`.
    """

    def __init__(
        self,
        vocabulary: Vocabulary,
        splitters: Sequence[bytes],
        second: Sequence[str] = (),
        merges: Sequence[Merge] = (),
        merged: Sequence[str] = (),
    ) -> None:
        self._splitters, self._second, self._merged = splitters, second, merged
        self._ranks = {(left, right): rank for rank, (left, right) in enumerate(merges)}
        self._splitter = cache(lambda index: _splitter(splitters[index]))
        self._of_language = cache(lambda language: Segmenter(vocabulary, partial(self._ids, language)))
        super().__init__(vocabulary, partial(self._ids, ""))

    def of(self, language: str) -> Segmenter:
        return self._of_language(language)

    def _ids(self, language: str, word: str) -> list[int]:
        pieces = self._pieces(language, word)
        while language in self._merged and (
            found := [
                (self._ranks[pair], at) for at, pair in enumerate(pairwise(pieces)) if pair in self._ranks
            ]
        ):
            at = min(found)[1]
            pieces[at : at + 2] = ["".join(pieces[at : at + 2])]
        return [self.vocabulary.ids.get(piece, UNKNOWN) for piece in pieces]

    def _pieces(self, language: str, word: str) -> list[str]:
        split = self._splitter(-(language in self._second))
        return [part for piece in split(word) for part in self._known_parts(piece.replace(SPACE_MARK, " "))]

    def _known_parts(self, piece: str) -> list[str]:
        """A piece that was trimmed, or a run of new characters, becomes the longest known ones."""
        known, parts, start = self.vocabulary.ids, [], 0
        if piece in known or not all(map(known.__contains__, piece)):
            return [piece]
        while start < len(piece):
            end = next(end for end in range(len(piece), start, -1) if piece[start:end] in known)
            parts.append(piece[start:end])
            start = end
        return parts

    def fitted(self, words: dict[str, Counter[str]], new_languages: Sequence[str], size: int) -> "Pieces":
        """Trimmed to the languages of `words`, with their missing characters and `size` more merges."""
        used = {
            piece for language in words for word in words[language] for piece in self._pieces(language, word)
        }
        kept = _trimmed(self.vocabulary.subwords[RESERVED:], used, {w for own in words.values() for w in own})
        characters = {character for piece in used - self.vocabulary.ids.keys() for character in piece}
        vocabulary = Vocabulary(list(dict.fromkeys([*kept, *sorted(characters)])))
        covering = Pieces(vocabulary, self._splitters, self._second, list(self._ranks), self._merged)
        spelt: Counter[tuple[int, ...]] = Counter()
        for language in new_languages:
            for word, count in words.get(language, Counter()).items():
                spelt[tuple(covering._ids(language, word))] += count
        merges = [*self._ranks, *(merges_of_tokens(spelt, vocabulary, size) if spelt else ())]
        vocabulary = Vocabulary(list(dict.fromkeys([*vocabulary.subwords[RESERVED:], *map("".join, merges)])))
        return Pieces(vocabulary, self._splitters, self._second, merges, [*self._merged, *new_languages])

    @staticmethod
    def files(folder: Path) -> list[str]:
        return [_PIECES_FILE, *map(_splitter_file, range(read_json(folder / _PIECES_FILE)["splitters"]))]

    @classmethod
    def load(cls, folder: Path) -> "Pieces":
        stored = read_json(folder / _PIECES_FILE)
        splitters = [(folder / name).read_bytes() for name in cls.files(folder)[1:]]
        return cls(Vocabulary.load(folder), splitters, stored["second"], stored["merges"], stored["merged"])

    def save(self, folder: Path) -> None:
        for index, content in enumerate(self._splitters):
            (folder / _splitter_file(index)).write_bytes(content)
        stored = {"second": self._second, "merges": list(self._ranks), "merged": self._merged}
        write_json(folder / _PIECES_FILE, {"splitters": len(self._splitters)} | stored)
        self.vocabulary.save(folder)


def _splitter_file(index: int) -> str:
    return f"pieces.{index + 1}.model"


def _splitter(content: bytes) -> Callable[[str], list[str]]:
    """What is unknown to it comes back as its text."""
    if not content.startswith(b"{"):
        import sentencepiece

        return partial(sentencepiece.SentencePieceProcessor(model_proto=content).encode, out_type=str)
    tokenizer = tokenizers.Tokenizer.from_buffer(content)

    def split(word: str) -> list[str]:
        found = tokenizer.encode(word)
        spans = zip(found.tokens, found.offsets, strict=True)
        return [word[start:end] if piece == "<unk>" else piece for piece, (start, end) in spans]

    return split


def _trimmed(pieces: list[str], used: set[str], words: set[str]) -> list[str]:
    """A small corpus uses few of the words that a model knows, so those spelt like its own stay too."""
    if len(pieces) <= MOST_PIECES:
        return pieces
    text = f" {' '.join(words)}".lower()
    seen = {text[at : at + n] for n in range(1, _TRIGRAM + 1) for at in range(len(text))}
    kept = used | {piece for piece in pieces if len(piece) == 1}

    def is_likely(piece: str) -> bool:
        return all(piece[at : at + _TRIGRAM] in seen for at in range(max(1, len(piece) - _TRIGRAM + 1)))

    likely = [piece for piece in pieces if piece not in kept and is_likely(piece.lower())]
    kept.update(likely[: max(0, MOST_PIECES - len(kept))])
    return [piece for piece in pieces if piece in kept]
