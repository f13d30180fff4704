"""The probability that two words are partners, given competing matches and the words' relatives.

All matrices are [source words, target words].
"""

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from kinmt.transfer.rewriting.contexts import Neighbours
from kinmt.transfer.rewriting.endings import Endings
from kinmt.transfer.rewriting.pairing import Matches, frequentness
from kinmt.transfer.rewriting.words import Words

# A match has probability one half at this score.
_EVEN_SCORE, _SHARPNESS = 1.5, 0.9
# What it costs a match that its source word, or its target word, has a better one.
_SOURCE_COMPETITION, _TARGET_COMPETITION = 0.45, 0.3
# Place names share contexts, so a match also costs if either word has a cognate.
_SOURCE_COGNATE_COST, _TARGET_COGNATE_COST = 2, 4
_AGREEMENT_WEIGHT, _USUAL_AGREEMENT = 2, 0.3
_LEAST_PROBABILITY, _LEAST_VOTING_PROBABILITY, _LEAST_AGREEMENT, _LEAST_BY_ANALOGY = 0.003, 0.1, 0.15, 0.03
# A word's vote grows with the root of its uses, up to a limit. So many votes are for no family at all.
_MOST_VOTES, _ABSTENTIONS = 12, 2
# Half the votes are enough for certainty, since relatives also have partners in other families.
_CERTAIN_AGREEMENT = 0.5
# The weight of the right form being one that the text lacks.
_UNSEEN_FORM = 3


def cognate_probabilities(spelt: csr_array) -> csr_array:
    """A respelling that the new text has is certain, unless the rules hardly allow it."""
    return (10 * spelt).minimum(1)


def match_probabilities(
    matches: Matches, spelt: csr_array, ours: Neighbours, theirs: Neighbours, endings: Endings
) -> csr_array:
    """`spelt` has the probabilities of the respellings."""
    cells = (matches.source, matches.target)
    costs = _SOURCE_COGNATE_COST * spelt.max(1).toarray()[matches.source]
    costs += _TARGET_COGNATE_COST * spelt.max(0).toarray()[matches.target]
    costs *= (1 - cognate_probabilities(spelt)[cells]) * (
        1 - frequentness(ours.language.counts[matches.source])
    )

    def probable(change: np.ndarray) -> csr_array:
        return _among_competitors(
            matches._replace(score=matches.score + change), ours.language, theirs.language
        )

    support = _AGREEMENT_WEIGHT * (_agreements(probable(-costs), ours, theirs)[cells] - _USUAL_AGREEMENT)
    probabilities = probable(support - costs)
    return probabilities.maximum(
        _by_analogy(_agreements(probabilities, ours, theirs), theirs.language, endings)
    )


def _among_competitors(matches: Matches, source: Words, target: Words) -> csr_array:
    behind = matches.behind_best(matches.source)
    # A best match that is too rare for half of a word's uses leaves room for a second.
    best_counts = np.bincount(matches.source, (behind == 0) * target.counts[matches.target])[matches.source]
    taken = np.minimum(1, 2 * best_counts / source.expected_counts(target)[matches.source])
    score = matches.score - _TARGET_COMPETITION * matches.behind_best(matches.target)
    probability = expit(_SHARPNESS * (score - _EVEN_SCORE)) * np.exp(-_SOURCE_COMPETITION * behind * taken)
    # The commonest words keep more partners, since deciphering has many uses to choose by.
    probability **= 1 - frequentness(source.counts[matches.source]) / 2
    return _above(
        _LEAST_PROBABILITY,
        csr_array((probability, (matches.source, matches.target)), (len(source), len(target))),
    )


def _agreements(probabilities: csr_array, ours: Neighbours, theirs: Neighbours) -> csr_array:
    """The share of a source word's relatives that have a partner in a target word's family."""
    in_families = (_above(_LEAST_VOTING_PROBABILITY, probabilities) @ theirs.families.relatives).minimum(1)
    votes = np.minimum(np.sqrt(ours.language.counts), _MOST_VOTES) * (np.diff(probabilities.indptr) > 0)
    voters = (ours.families.relatives * votes).tocsr()
    return ((voters @ in_families) / (voters.sum(1)[:, None] + _ABSTENTIONS)).tocsr()


def _by_analogy(agreements: csr_array, target: Words, endings: Endings) -> csr_array:
    """For rare words too: a word's ending picks among the forms of the family that its relatives agree on."""
    cells = _above(_LEAST_AGREEMENT, agreements).tocoo()
    if cells.nnz:
        fit = np.exp(endings.fit(cells.row, cells.col).clip(max=4))
        odds = cells.data * fit * np.sqrt(target.counts[cells.col])
        shares = odds / (np.bincount(cells.row, odds)[cells.row] + _UNSEEN_FORM) * np.minimum(1, fit / np.e)
        cells.data = (shares * cells.data / _CERTAIN_AGREEMENT).clip(max=0.95)
    return _above(_LEAST_BY_ANALOGY, cells.tocsr())


def _above(least: float, matrix: csr_array) -> csr_array:
    return matrix * (matrix > least)
