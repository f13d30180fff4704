"""What an output owes to the markers of its source."""

from typing import Any

from kinmt.text.markers import CLOSERS, OPENERS, SLOTS
from kinmt.text.vocabulary import MARKER_IDS, RESERVED

# The markers that output must have as often as its source: slots, then opening tags, then closing ones.
CONSTRAINED_IDS = range(RESERVED, RESERVED + len(SLOTS + OPENERS + CLOSERS))
FIRST_TAG = MARKER_IDS[OPENERS[0]]
_FIRST_CLOSER = MARKER_IDS[CLOSERS[0]]


def keeps_markers(source: list[int], output: list[int]) -> bool:
    """Each as often as in the source. Pairs may change places, but stay inside the same other, and filled."""
    return _markers(source) == _markers(output)


def _markers(ids: list[int]) -> tuple[list[int], list[Any]]:
    places = [place for place, token in enumerate(ids) if token in CONSTRAINED_IDS]
    tags = [place for place in places if ids[place] >= FIRST_TAG]
    pairs = tag_pairs(ids, tags)
    nesting = sorted(
        (ids[start], end == start + 1, sorted(ids[tag] for tag in tags if start < tag < end))
        for start, end in pairs or ()
    )
    return sorted(ids[place] for place in places), nesting or [ids[tag] for tag in tags]


def tag_pairs(ids: list[int], tags: list[int]) -> list[tuple[int, int]] | None:
    """None if tags repeat or do not pair up, as in a part of a long sentence. They then keep their order."""
    pairs, unclosed = [], []
    for tag in tags:
        if ids[tag] < _FIRST_CLOSER:
            unclosed.append(tag)
        elif unclosed and ids[unclosed[-1]] + len(OPENERS) == ids[tag]:
            pairs.append((unclosed.pop(), tag))
    return pairs if 2 * len(pairs) == len(tags) == len({ids[tag] for tag in tags}) else None
