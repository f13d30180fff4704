"""fastText vectors for one language's tokens, in fastText's own text format."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from kinmt.errors import KinmtError
from kinmt.text.encoded import open_sentences, subword_counts
from kinmt.text.vocabulary import Vocabulary
from kinmt.transfer.settings import VectorSettings

VECTORS_FILE = "vectors.vec"
# Both languages, once they are mapped into one space.
NEW_FILE, KIN_FILE = "new.vec", "kin.vec"
# Subword tokens have few distinct character n-grams, so fastText's two million rows would lie unused.
_NGRAM_ROWS = 200_000
_FEWEST_SUBWORDS = 10
# fastText thins out tokens above this share of the text. In a small text that is nearly all of them,
# so the share is raised until it means at least this many occurrences.
_THINNED_SHARE, _THINNED_COUNT = 1e-4, 150
_DEFAULT_EPOCHS = (3, 50)
_FEWEST_TOKENS_SEEN = 1_500_000


class Vectors(NamedTuple):
    """Most frequent piece first."""

    pieces: list[str]
    rows: np.ndarray

    def save(self, path: Path) -> None:
        with path.open("w", encoding="utf-8", newline="\n") as stream:
            stream.write(f"{self.rows.shape[0]} {self.rows.shape[1]}\n")
            for piece, row in zip(self.pieces, self.rows.tolist(), strict=True):
                stream.write(f"{piece} {' '.join([f'{number:.6g}' for number in row])}\n")

    @classmethod
    def load(cls, path: Path) -> "Vectors":
        header, *lines = path.read_text(encoding="utf-8").removesuffix("\n").split("\n")
        rows = np.empty((len(lines), int(header.split()[1])), np.float32)
        pieces = []
        for index, line in enumerate(lines):
            piece, *numbers = line.rstrip().split(" ")
            try:
                rows[index] = np.array(numbers, np.float32).reshape(rows.shape[1])
            except ValueError:
                raise KinmtError(
                    f"{path}, line {index + 2}: expected a unit and {rows.shape[1]} numbers. "
                    "Delete the file's folder to have it made again."
                ) from None
            pieces.append(piece)
        return cls(pieces, rows)


def word_vectors(
    out: Path, corpora: list[Path], language: str, subwords: Path, settings: VectorSettings
) -> None:
    import fasttext

    vocabulary = Vocabulary.load(subwords)
    counts = subword_counts(corpora, language)
    if np.count_nonzero(counts >= settings.min_count) < _FEWEST_SUBWORDS:
        raise KinmtError(
            f"Fewer than {_FEWEST_SUBWORDS} units occur {settings.min_count} times in the {language} text. "
            "Add text, or lower `transfer.vectors.min_count`."
        )
    text = out / "text"
    _write_pieces(text, corpora, language, vocabulary.pieces())
    model = fasttext.train_unsupervised(
        str(text),
        model="skipgram",
        dim=settings.dimension,
        epoch=settings.epochs or int(np.clip(_FEWEST_TOKENS_SEEN / counts.sum(), *_DEFAULT_EPOCHS)),
        t=max(_THINNED_SHARE, _THINNED_COUNT / counts.sum()),
        ws=settings.window,
        neg=settings.negatives,
        minCount=settings.min_count,
        bucket=_NGRAM_ROWS,
        # No piece holds a space, so none is taken for a label.
        label=" ",
        thread=1,
        verbose=0,
    )
    text.unlink()
    real = vocabulary.piece_ids().keys() - {"</s>"}
    pieces = [piece for piece in model.words if piece in real]
    Vectors(pieces, np.stack([model.get_word_vector(piece) for piece in pieces])).save(out / VECTORS_FILE)


def _write_pieces(path: Path, corpora: list[Path], language: str, pieces: list[str]) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as stream:
        for corpus in corpora:
            sentences = open_sentences(corpus, language)
            for rows in np.array_split(np.arange(len(sentences)), len(sentences) // 10_000 + 1):
                for ids in sentences.take(rows).to_lists():
                    stream.write(" ".join([pieces[index] for index in ids]) + "\n")
