"""A community's own list of words in two languages."""

from pathlib import Path

from kinmt.corpus.rows import Rows


def read_word_list(corpus: Path | None, languages: tuple[str, str]) -> list[tuple[str, str]]:
    """Its entries of one word on each side, in the order of `languages` and in lower case."""
    if corpus is None:
        return []
    pairs = zip(*map(Rows(corpus).side, languages), strict=True)
    return [(ours.lower(), theirs.lower()) for ours, theirs in pairs if " " not in ours + theirs]


def listed_pieces(
    corpus: Path | None, languages: tuple[str, str], ours: list[str], theirs: list[str]
) -> dict[int, int]:
    """The entries that are one token on each side, as places in two lists of tokens. The first one wins."""
    places = [{piece: index for index, piece in enumerate(pieces)} for pieces in (ours, theirs)]
    return {
        places[0][case(word)]: places[1][case(partner)]
        for word, partner in reversed(read_word_list(corpus, languages))
        for case in (str.lower, str.capitalize)
        if case(word) in places[0] and case(partner) in places[1]
    }
