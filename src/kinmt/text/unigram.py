"""SentencePiece's unigram model, with single digits. It is stored as JSON and applied by `tokenizers`."""

import io
import tempfile
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import tokenizers

from kinmt.errors import KinmtError
from kinmt.files import read_json, write_json
from kinmt.text.pieces import SPACE_MARK
from kinmt.text.segmenter import Segmenter
from kinmt.text.vocabulary import RESERVED, UNKNOWN, WORD_END, Vocabulary

SCORES_FILE = "unigram.json"


class Unigram(Segmenter):
    def __init__(self, scores: dict[str, float]) -> None:
        """`scores` has each token's log-probability."""
        self.scores = scores
        reserved = [(f" {index}", 0.0) for index in range(RESERVED)]  # No word starts with a space.
        model = tokenizers.models.Unigram([*reserved, *scores.items()], UNKNOWN, byte_fallback=False)
        super().__init__(
            Vocabulary(list(scores)), lambda word: [subword.id for subword in model.tokenize(word + WORD_END)]
        )

    @classmethod
    def covering(
        cls, scores: dict[str, float], subwords: Iterable[str], first: Iterable[str] = ()
    ) -> "Unigram":
        """With these further tokens, before and after the others, as unlikely as any."""
        lowest = min(scores.values(), default=0.0)
        scores = dict.fromkeys(first, lowest) | scores
        return cls(
            scores | {subword: lowest for subword in sorted({*subwords, WORD_END}) if subword not in scores}
        )

    @classmethod
    def load(cls, folder: Path) -> "Unigram":
        subwords = Vocabulary.load(folder).subwords[RESERVED:]
        return cls(dict(zip(subwords, read_json(folder / SCORES_FILE), strict=True)))

    def save(self, folder: Path) -> None:
        write_json(folder / SCORES_FILE, list(self.scores.values()))
        self.vocabulary.save(folder)


def learn_pieces(words: Counter[str], size: int) -> dict[str, float]:
    """At most `size` pieces, with their log-probabilities."""
    import sentencepiece

    # SentencePiece would take its own mark for a space. As a character it still gets a token.
    words = Counter({word: count for word, count in words.items() if SPACE_MARK not in word})
    fewest = len(set("".join(words))) + 2
    if size < fewest:
        raise KinmtError(
            f"text.subwords.size is {size}, but the text's characters alone need {fewest}. Raise it."
        )
    model = io.BytesIO()
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as counts:
        # It seeds pieces from repeats in its input, and does not count a frequent word as one.
        counts.writelines(
            f"{word}\t{part}\n" for word, n in words.items() for part in (n - n // 2, n // 2) if part
        )
        counts.flush()
        sentencepiece.SentencePieceTrainer.train(
            input=counts.name,
            input_format="tsv",
            model_writer=model,
            vocab_size=size,
            hard_vocab_limit=False,
            character_coverage=1.0,
            split_digits=True,
            treat_whitespace_as_suffix=True,
            normalization_rule_name="identity",
            bos_id=-1,
            eos_id=-1,
            num_threads=1,  # With more, sums are taken in another order.
            minloglevel=2,
        )
    pieces = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    return {
        pieces.id_to_piece(index).replace(SPACE_MARK, WORD_END): pieces.get_score(index)
        for index in range(1, len(pieces))
    }
