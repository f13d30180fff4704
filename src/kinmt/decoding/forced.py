"""How likely a model finds each token of a given translation."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch

from kinmt.corpus.replace import replacer
from kinmt.model.device import to_device
from kinmt.model.transformer import Transformer
from kinmt.text.pipeline import TextPipeline
from kinmt.text.sentences import Sentences
from kinmt.text.tokenizer import Tokenizer, as_a_model_reads_it
from kinmt.text.vocabulary import PAD, RESERVED

_MOST_TOKENS, _BATCH_TOKENS = 500, 1_000


class ForcedDecoder:
    """For one direction. An ensemble's members' log-probabilities are averaged."""

    def __init__(self, text: TextPipeline, models: Sequence[Transformer], languages: tuple[str, str]) -> None:
        self._text, self._models, self._languages = text, models, languages
        self._tokenizers = [Tokenizer(text.format.tokenizer, language).tokenize for language in languages]
        self._replacers = [replacer(text.format.replace.get(language, {})) for language in languages]
        self._allowed = models[0].subwords_of(languages[1])

    def log_probabilities(self, pairs: Sequence[tuple[str, str]]) -> list[np.ndarray]:
        """Of each token of each translation, and of its end."""
        rows = [[change(side) for change, side in zip(self._replacers, pair, strict=True)] for pair in pairs]
        read = list(map(as_a_model_reads_it, rows)) if self._text.format.tokenizer.is_reversible else rows
        sources, targets = (
            Sentences.from_lists([self._ids(row[side], side)[:_MOST_TOKENS] for row in read])
            for side in (0, 1)
        )
        lengths = np.maximum(sources.lengths, targets.lengths) + 1
        order, found = np.argsort(-lengths, kind="stable"), dict[int, np.ndarray]()
        while len(order):
            batch, order = np.split(order, [max(1, _BATCH_TOKENS // lengths[order[0]])])
            found.update(zip(batch, self._scored(sources.take(batch), targets.take(batch)), strict=True))
        return [found[row] for row in range(len(pairs))]

    def _ids(self, line: str, side: int) -> list[int]:
        tokenized, language = self._tokenizers[side](line), self._languages[side]
        if side:
            return self._text.encode_corpus([tokenized], language, False).tokens.tolist()
        return self._text.encode_source(tokenized, language)[0]

    @torch.inference_mode()
    def _scored(self, sources: Sentences, targets: Sentences) -> Iterator[np.ndarray]:
        source, target = sources.padded(), targets.padded()
        # As in search, a sentence competes only with its language's tokens and its own.
        allowed = np.tile(self._allowed, (len(source), 1))
        for own in (
            np.where(source < RESERVED, target[:, :1], source),
            np.where(target == PAD, target[:, :1], target),
        ):
            np.put_along_axis(allowed, own, True, 1)
        columns = np.flatnonzero(allowed.any(0))
        device = self._models[0].embedding.device
        source_ids, target_ids, subwords, banned, labels = (
            to_device(array, device)
            for array in (
                source,
                target,
                columns,
                ~allowed[:, columns],
                np.searchsorted(columns, target[:, 1:]),
            )
        )
        scores = []
        for model in self._models:
            memories = model.encode(source_ids, self._languages)
            states = model.decode(target_ids[:, :-1], self._languages, memories).transpose(0, 1)
            bias = model.output_bias_in(self._languages[1])[subwords].masked_fill(banned, -torch.inf)
            logits = (states @ model.output_table[subwords].T).float().add_(bias[:, None])
            scores.append(logits.log_softmax(2).gather(2, labels[..., None])[..., 0])
        mean = torch.stack(scores).mean(0).cpu().numpy()
        return (row[: length + 1] for row, length in zip(mean, targets.lengths, strict=True))
