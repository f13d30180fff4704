"""Learning a word list that turns one language into its kin, and applying it to a corpus."""

import logging
import math
from collections import Counter
from functools import cache
from itertools import starmap
from pathlib import Path

import regex

from kinmt.corpus.rows import Rows, Shard, write_rows
from kinmt.errors import KinmtError
from kinmt.files import read_table, write_table
from kinmt.transfer.rewriting.pairing import pair_words
from kinmt.transfer.rewriting.spelling import END, START, Spelling, are_alike
from kinmt.transfer.rewriting.words import WORD, Words
from kinmt.transfer.settings import RewriteSettings

log = logging.getLogger(__name__)

WORDS_FILE, RULES_FILE = "words.tsv", "rules.tsv"
_ORDER = 5
_LETTER_MODEL_WEIGHT = 0.5
# Added back for each letter, or the shortest candidate would win.
_COST_OF_A_LETTER = 1.5
_SEEN_BONUS, _UNLIKE_FREQUENCY_WEIGHT = 5.0, 1.0
_LONGEST_WORD = 40


class Plausibility:
    """How much a string looks like a word of a language: by its letters, and by how often it was seen."""

    def __init__(self, counts: Counter[str]) -> None:
        self._words = counts
        self._grams: Counter[str] = Counter()
        for word in counts:
            text = START * (_ORDER - 1) + word + END
            for order in range(1, _ORDER + 1):
                self._grams.update([text[end - order : end] for end in range(_ORDER - 1, len(text) + 1)])
        self._grams[""] = sum(count for gram, count in self._grams.items() if len(gram) == 1)
        self._probability = cache(self._estimate)

    def _estimate(self, gram: str) -> float:
        shorter = self._probability(gram[1:]) if len(gram) > 1 else 0.001
        return (self._grams[gram] + 4 * shorter) / (self._grams[gram[:-1]] + 4)

    def __call__(self, word: str, expected_count: float) -> float:
        text = START * (_ORDER - 1) + word + END
        letters = math.prod(
            [self._probability(text[start : start + _ORDER]) for start in range(len(word) + 1)]
        )
        unlike_frequency = abs(math.log((self._words[word] + 1) / (expected_count + 1)))
        seen = _SEEN_BONUS * (word in self._words) - _UNLIKE_FREQUENCY_WEIGHT * unlike_frequency
        return _LETTER_MODEL_WEIGHT * (math.log(letters + 1e-300) + _COST_OF_A_LETTER * len(word)) + seen


def learn_rewriter(
    out: Path,
    corpus: Path,
    languages: tuple[str, str],
    texts: dict[str, list[Path]],
    settings: RewriteSettings,
) -> None:
    """Pair words and learn spelling from the pairs, in turn. Then list each word of `corpus` rewritten."""
    source, target = (Words(texts[language], language, settings.words) for language in languages)
    plausibility = Plausibility(target.counts)
    size_ratio = target.counts.total() / source.counts.total()
    spelling = Spelling([])

    def respell(word: str) -> str:
        if len(word) > _LONGEST_WORD or not WORD.fullmatch(word):
            return word
        candidates = spelling.candidates(word)
        if len(candidates) == 1:
            return candidates[0][1]
        expected_count = source.counts[word] * size_ratio
        return max((score + plausibility(text, expected_count), text) for score, text in candidates)[1]

    target_ranks = {word: rank for rank, word in enumerate(target.frequent)}
    ranks = {rank: target_ranks[word] for rank, word in enumerate(source.frequent) if word in target_ranks}
    for _ in range(settings.rounds):
        ranks = pair_words(source, target, list(map(respell, source.frequent)), ranks)
        pairs = {source.frequent[ours]: target.frequent[theirs] for ours, theirs in ranks.items()}
        pairs = {
            word: partner
            for word, partner in pairs.items()
            if WORD.fullmatch(word) and WORD.fullmatch(partner)
        }
        if not any(starmap(are_alike, pairs.items())):
            raise KinmtError(
                f"No word of {languages[0]} is like one of {languages[1]}. "
                "Rewriting needs two close languages in one script."
            )
        spelling = Spelling(pairs.items())
    log.info(
        "%d words are paired, %d of them with themselves", len(pairs), sum(a == b for a, b in pairs.items())
    )

    counts = Counter(word.lower() for line in Rows(corpus).side(languages[0]) for word in WORD.findall(line))
    words = (
        {
            "word": word,
            "rewrite": pairs.get(word) or respell(word),
            "by": "pair" if word in pairs else "rules",
            "count": count,
        }
        for word, count in counts.most_common()
    )
    write_table(out / WORDS_FILE, ("word", "rewrite", "by", "count"), words)
    columns = ("before", "letter", "after", "becomes", "examples", "of")
    rules = [(*context, *rest) for context, *rest in spelling.rules()]
    write_table(out / RULES_FILE, columns, [dict(zip(columns, rule, strict=True)) for rule in rules])


def rewrite(out: Path, corpus: Path, rewriter: Path, languages: tuple[str, str], shard: Shard) -> None:
    """Replace one side of a shard, keeping capitals and all that is not a word."""
    rewrites = {row["word"]: row["rewrite"] for row in read_table(rewriter / WORDS_FILE)}

    @cache
    def in_case(word: str) -> str:
        rewritten = rewrites[word.lower()]
        # Abbreviations, and names such as iPhone, are the same in any language.
        if rewritten == word.lower() or word[1:] != word[1:].lower():
            return word
        return rewritten if word.islower() else rewritten.capitalize()

    def replace(found: regex.Match[str]) -> str:
        return in_case(found[0])

    rows = Rows(corpus)
    names = [languages[1] if language == languages[0] else language for language in rows.languages]
    order = sorted(range(len(names)), key=names.__getitem__)
    rewritten = (
        [WORD.sub(replace, row[side]) if names[side] == languages[1] else row[side] for side in order]
        for row in rows.shard(shard)
    )
    write_rows(out, sorted(names), rewritten)
