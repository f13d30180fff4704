"""A corpus in the toy family."""

from pathlib import Path
from random import Random

from kinmt.corpus.rows import write_rows
from kinmt.corpus.settings import Generate
from kinmt.corpus.toy.languages import family
from kinmt.corpus.toy.meaning import Meanings


def generate(out: Path, settings: Generate, sample: str) -> None:
    """Each `sample` name draws its own sentences, so two monolingual corpora are no hidden parallel text."""
    codes = sorted(settings.languages)
    languages = family(settings.family, settings.drifted)
    meanings = Meanings(Random(f"{settings.family} {sample}"))
    sentences = (meanings.sentence() for _ in range(settings.lines))
    write_rows(out, codes, ([languages[code].say(sentence) for code in codes] for sentence in sentences))
