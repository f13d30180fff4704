"""Context vectors of words, in one space for two languages."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import csr_array

from kinmt.transfer.csls import unit_length
from kinmt.transfer.rewriting.endings import Endings
from kinmt.transfer.rewriting.families import Families
from kinmt.transfer.rewriting.profiles import Vectors, profiles_of, shortened
from kinmt.transfer.rewriting.words import Words, class_labels, classes_of, members_of

_ANCHORS = 5000
_MEANING_DIMENSION, _FORM_DIMENSION = 300, 150
_REACH = 6
# A relative lends at most this many uses, and a word with more of its own borrows less.
_BORROWED_USES = 100


class ContextVectors(NamedTuple):
    """Of the source's and the target's frequent words."""

    meaning: Vectors
    form: Vectors


class Neighbours:
    """How often each word of a language stands beside or near each other one."""

    def __init__(self, language: Words) -> None:
        self.language, self.families = language, Families(language.words)
        after, second = language.following(1), language.following(2)
        near = after + second
        wide = sum((language.following(distance) for distance in range(3, _REACH + 1)), near)
        self._beside = [after.T.tocsr(), after]
        self._two_away = [second.T.tocsr(), second]
        self._around = [(near + near.T).tocsr(), (wide + wide.T).tocsr()]

    def meaning(self, anchors: csr_array, frequent: int) -> csr_array:
        """By the families around any of a word's relatives, since one form alone is too rare to tell."""
        damping = np.minimum(1, _BORROWED_USES / self.language.counts).astype(np.float32)
        lenders = self.families.relatives[:frequent] * damping[:frequent, None] * damping
        lenders = lenders.tocsr().maximum(sparse.eye_array(*lenders.shape, dtype=np.float32))
        views = [view @ anchors for view in (*self._beside, *self._around)]
        # That a word is repeated says nothing, and would make any pair vouch for itself.
        return profiles_of([lenders @ (view - view * anchors) for view in views], (0.7, 0.7, 1, 0.7))

    def form(self, anchors: csr_array, classes: csr_array, frequent: int) -> csr_array:
        """By the endings and the words next to this very form."""
        views = [view[:frequent] @ classes for view in (*self._beside, *self._two_away)]
        views += [view[:frequent] @ anchors for view in self._beside]
        return profiles_of(views, (1, 1, 0.6, 0.6, 0.8, 0.8))


def context_vectors(
    ours: Neighbours, theirs: Neighbours, pairs: dict[int, int], endings: Endings, frequent: int
) -> ContextVectors:
    """Neighbours are compared through the `pairs` found so far."""
    partners = np.full(len(ours.language), -1)
    partners[list(pairs)] = list(pairs.values())

    def through(their_groups: np.ndarray, otherwise: np.ndarray) -> np.ndarray:
        """Each of our words joins its partner's group, or else that of the word `otherwise`, if not -1."""
        return np.append(their_groups, -1)[np.where(partners < 0, otherwise, partners)]

    heads, classes = theirs.families.heads, classes_of(class_labels(theirs.language))
    languages = (ours.language, theirs.language)
    our_anchors, their_anchors = _shared(languages, through(heads, partners[ours.families.heads]), heads)
    our_classes, their_classes = _shared(languages, through(classes, endings.likeliest()), classes)
    forms = shortened(
        ours.form(our_anchors, our_classes, frequent),
        theirs.form(their_anchors, their_classes, frequent),
        _FORM_DIMENSION,
    )
    meanings = shortened(
        ours.meaning(our_anchors, frequent), theirs.meaning(their_anchors, frequent), _MEANING_DIMENSION
    )
    return ContextVectors(
        meanings, (_towards_endings(forms[0], ours.language), _towards_endings(forms[1], theirs.language))
    )


def _towards_endings(forms: np.ndarray, language: Words) -> np.ndarray:
    """A rare word takes most of its vector from all the words that end as it does."""
    endings = classes_of([word[-3:] for word in language.words[: len(forms)]])
    counts = language.counts[: len(forms), None].astype(np.float32)
    members = members_of(endings, np.sqrt(counts[:, 0]))
    return unit_length(counts * forms + _BORROWED_USES * unit_length(members @ forms)[endings])


def _shared(languages: tuple[Words, Words], *groups: np.ndarray) -> list[csr_array]:
    """[words, groups] for each language, over the groups that both use most. A word in none has -1."""
    count = groups[1].max() + 1
    members = [
        csr_array((group >= 0, (np.arange(len(group)), group % count)), (len(group), count), np.float32)
        for group in groups
    ]
    uses = np.minimum(
        *(side.counts / len(side.text) @ own for side, own in zip(languages, members, strict=True))
    )
    chosen = np.argsort(-uses, kind="stable")[: min(_ANCHORS, np.count_nonzero(uses))]
    return [own[:, chosen] for own in members]
