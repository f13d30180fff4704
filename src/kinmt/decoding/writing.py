"""From what a model writes back to a line."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import regex

from kinmt.decoding.reading import CAPITALS_TAGS, Sentence
from kinmt.decoding.verbatim import put_back
from kinmt.text.pipeline import TextPipeline
from kinmt.text.protected import COUNT, beside_spans
from kinmt.text.reversible import JOINER
from kinmt.text.sentences import Sentences
from kinmt.text.tokenizer import Tokenizer

_IN_CAPITALS_TAGS = regex.compile("(.*?)".join(map(regex.escape, CAPITALS_TAGS)))
_FINAL_STOP = regex.compile(rf" {JOINER}?\.$")
_WIDE_STOP = regex.compile(r"[。！？][\p{Pe}\p{Pf}]*$")


class Writer:
    """For one language."""

    def __init__(self, text: TextPipeline, language: str) -> None:
        self._decode, self._casing = text.vocabulary.decode, text.casing(language)
        self._detokenize = Tokenizer(text.format.tokenizer, language).detokenize

    def write_all(self, lines: list[list[Sentence]], outputs: Sentences) -> list[str]:
        remaining = iter(outputs.to_lists())
        return [self.write(sentences, remaining) for sentences in lines]

    def write(self, sentences: list[Sentence], outputs: Iterator[list[int]]) -> str:
        return "".join(self.write_each(sentences, outputs))

    def write_each(self, sentences: list[Sentence], outputs: Iterator[list[int]]) -> list[str]:
        """Takes an output for each of the sentences' parts."""
        texts = [self._sentence(sentence, outputs) for sentence in sentences]
        # Chinese and Japanese put no space after their stops, and other scripts do.
        for index, (sentence, following) in enumerate(pairwise(sentences)):
            if sentence.parts and following.parts and sentence.after in ("", " "):
                text = texts[index].removesuffix(" ")
                texts[index] = text if _WIDE_STOP.search(text[-4:]) else f"{text} "
        return texts

    def _sentence(self, sentence: Sentence, outputs: Iterator[list[int]]) -> str:
        texts = [self._decode(next(outputs)) for _ in sentence.parts]
        messages = {
            piece: self.write(branches, outputs).replace(COUNT, "#")
            for piece, branches in sentence.messages.items()
        }
        if not texts:
            return "".join([sentence.before, *messages.values(), sentence.after])
        # A model ends each part as if it were a sentence.
        for index, part in enumerate(sentence.parts[:-1]):
            if not self._decode(part[-1:]).endswith("."):
                texts[index] = _FINAL_STOP.sub("", texts[index])
        text = self._casing.restore(self._detokenize(" ".join(texts)), sentence.look, sentence.source)
        pieces = [
            replace(piece, span=replace(piece.span, text=messages[piece])) if piece in messages else piece
            for piece in sentence.verbatim
        ]
        text = sentence.before + put_back(text, pieces) + sentence.after
        return _IN_CAPITALS_TAGS.sub(lambda found: beside_spans(found[1], self._casing.upper), text)
