"""What each word of a language becomes in its kin, learned from the two texts alone."""

import logging
import math
from collections import Counter, defaultdict
from itertools import starmap
from typing import Literal, NamedTuple

from scipy.sparse import csr_array

from kinmt.corpus.words import LETTERS
from kinmt.errors import KinmtError
from kinmt.transfer.rewriting.contexts import Neighbours, context_vectors
from kinmt.transfer.rewriting.deciphering import decipher
from kinmt.transfer.rewriting.endings import Endings
from kinmt.transfer.rewriting.match_probabilities import cognate_probabilities, match_probabilities
from kinmt.transfer.rewriting.pairing import frequentness, match_words
from kinmt.transfer.rewriting.plausibility import Plausibility
from kinmt.transfer.rewriting.spelling import Spelling, are_alike
from kinmt.transfer.rewriting.weighing import Evidence, odds
from kinmt.transfer.rewriting.words import Words
from kinmt.transfer.settings import RewriteSettings

log = logging.getLogger(__name__)

_LONGEST_WORD = 40
_EARLY_WORDS = 6000
# Spelling is learned from the pairs above this score.
_SURE_SCORE = 5
# How many uses a word's respelling is worth: some, and a share of the word's own.
_RESPELLING_USES, _RESPELLING_SHARE = 1.0, 0.06
# A respelling loses worth if the new text has it this many times less often than the kin has its word.
_RARITY_FORGIVEN = 5


class Rewrite(NamedTuple):
    share: float
    text: str
    by: Literal["rules", "pair", "list"] = "rules"


class Lexicon:
    """Pairs words and learns spelling from the pairs, in turn. Then it checks both against the new text."""

    def __init__(
        self,
        source: Words,
        target: Words,
        languages: tuple[str, str],
        settings: RewriteSettings,
        listed: list[tuple[str, str]],
    ) -> None:
        """`listed` are pairs that are known to be right."""
        listed = [pair for pair in listed if all(map(LETTERS.fullmatch, pair))]
        self._listed: dict[str, list[str]] = {}
        for word, partner in dict.fromkeys(listed):
            self._listed.setdefault(word, []).append(partner)
        known = {
            source.ranks[a]: target.ranks[b] for a, b in listed if a in source.ranks and b in target.ranks
        }
        self._source, self._target = source, target
        self._expected_counts = dict(zip(source.words, source.expected_counts(target).tolist(), strict=True))
        self._plausibility = Plausibility(
            Counter(dict(zip(target.words, target.counts.tolist(), strict=True)))
        )
        self.spelling = Spelling(listed)
        ours, theirs = Neighbours(source), Neighbours(target)
        same = {rank: target.ranks[word] for rank, word in enumerate(source.words) if word in target.ranks}
        ranks: dict[int, int] = {}
        for rounds_left in reversed(range(settings.rounds)):
            frequent = min(settings.words, _EARLY_WORDS) if rounds_left else settings.words
            spellings = [max(self._respellings(word)).text for word in source.words[:frequent]]
            respelt = {
                rank: target.ranks[text] for rank, text in enumerate(spellings) if text in target.ranks
            }
            ranks = same | respelt | ranks | known
            endings = Endings(source, target, ranks)
            matches = match_words(
                source, target, spellings, context_vectors(ours, theirs, ranks, endings, frequent), endings
            )
            ranks = matches.mutual()
            pairs = [(source.words[a], target.words[b]) for a, b in matches.mutual(_SURE_SCORE).items()]
            pairs = listed + [pair for pair in pairs if all(map(LETTERS.fullmatch, pair))]
            if not any(starmap(are_alike, pairs)):
                raise KinmtError(
                    f"No word of {languages[0]} is like one of {languages[1]}. "
                    "Rewriting needs two close languages, in one script: see `text.replace`."
                )
            self.spelling = Spelling(pairs)
        log.info("%d words are paired, %d of them with themselves", len(pairs), sum(a == b for a, b in pairs))
        spelt = self._spelling_priors()
        matched = match_probabilities(matches, spelt, ours, theirs, Endings(source, target, ranks))
        written = decipher(source, target, spelt + matched)
        self._written = (written * matched.maximum(cognate_probabilities(spelt))).tocsr()
        self._read = decipher(target, source, (spelt + matched).T.tocsr()).T.tocsr()
        self._matched = matched.tocsr()

    def rewrites(self, word: str) -> list[Rewrite]:
        """Of a word in lower case, the likeliest first."""
        if partners := self._listed.get(word):
            return [Rewrite(1 / len(partners), partner, "list") for partner in partners]
        count, expected = self._source.count(word), self._expected_counts.get(word, 0)
        worth = _RESPELLING_USES + _RESPELLING_SHARE * count
        uses = defaultdict(float, {word: 0.0})
        for share, text, _ in self._respellings(word):
            rarity = expected / (self._target.count(text) + 1)
            uses[text] += worth * share / max(1, rarity / _RARITY_FORGIVEN)
        by_rules = set(uses)
        for text, own in (
            dict.fromkeys(self._row(self._matched, word), 0.0) | self._row(self._written, word)
        ).items():
            uses[text] += own
        read, total, frequent = self._row(self._read, word), sum(uses.values()), frequentness(float(count))
        weights = {
            text: odds(
                word,
                text,
                Evidence(own / total, read.get(text, 0) / (count + 1), self._target.count(text), expected),
                frequent,
            )
            for text, own in uses.items()
        }
        total = sum(weights.values())
        return sorted(
            [
                Rewrite(own / total, text, "rules" if text in by_rules else "pair")
                for text, own in weights.items()
            ],
            reverse=True,
        )

    def _row(self, matrix: csr_array, word: str) -> dict[str, float]:
        if (rank := self._source.ranks.get(word)) is None:
            return {}
        row = slice(*matrix.indptr[rank : rank + 2])
        texts = map(self._target.words.__getitem__, matrix.indices[row].tolist())
        return {
            text: value
            for text, value in zip(texts, matrix.data[row].tolist(), strict=True)
            if LETTERS.fullmatch(text)
        }

    def _candidates(self, word: str) -> list[tuple[float, str]]:
        return (
            self.spelling.candidates(word)
            if len(word) <= _LONGEST_WORD and LETTERS.fullmatch(word)
            else [(0, word)]
        )

    def _respellings(self, word: str) -> list[Rewrite]:
        candidates = self._candidates(word)
        if len(candidates) == 1:
            return [Rewrite(1, candidates[0][1])]
        expected_count = self._expected_counts.get(word, 0)
        scores = [score + self._plausibility(text, expected_count) for score, text in candidates]
        best = max(scores)
        weights = [math.exp(score - best) for score in scores]
        return [Rewrite(own / sum(weights), text) for own, (_, text) in zip(weights, candidates, strict=True)]

    def _spelling_priors(self) -> csr_array:
        known = self._target.ranks
        cells = [
            (math.exp(score), rank, known[text])
            for rank, word in enumerate(self._source.words)
            for score, text in self._candidates(word)
            if text in known
        ]
        shares, rows, columns = zip(*cells, strict=True)
        return csr_array((shares, (rows, columns)), shape=(len(self._source), len(self._target)))
