"""Telling a recipe's languages apart, with a classifier that is trained on its own corpora."""

from collections import defaultdict
from itertools import islice
from pathlib import Path
from random import Random

from kinmt.corpus.rows import Rows, lines_by_language
from kinmt.corpus.words import count_words
from kinmt.errors import KinmtError

_MODEL_FILE = "languages.bin"
_MOST_LINES = 20_000
# Shorter lines, and less certain ones, are too often names or words that close languages share.
_FEWEST_WORDS, _CERTAINTY = 4, 0.9
_LABEL = "__label__"


def _plain(line: str) -> str:
    return " ".join(line[:1000].lower().replace(_LABEL, " ").replace("\0", " ").split())


def learn_languages(out: Path, corpora: list[Path]) -> None:
    import fasttext

    parts = [Rows(corpus) for corpus in corpora]
    sizes = lines_by_language(parts)
    samples: defaultdict[str, list[str]] = defaultdict(list)
    for part in parts:
        for language in part.languages:
            lines = islice(part.side(language), None, None, -(-sizes[language] // _MOST_LINES))
            samples[language] += [f"{_LABEL}{language} {line}\n" for line in map(_plain, lines) if line]
    if len(samples) < 2:
        raise KinmtError(
            "`clean.language` needs corpora in two languages or more. Add one, or remove the setting."
        )
    # Each language as often as any other, so that the small one is not taken for its large kin.
    most = max(map(len, samples.values()))
    text = [lines[index % len(lines)] for lines in samples.values() if lines for index in range(most)]
    Random(0).shuffle(text)
    (out / "text").write_text("".join(text), encoding="utf-8")
    # No whole words and few passes, so that it cannot learn the stray lines by heart.
    model = fasttext.train_supervised(
        str(out / "text"),
        dim=16,
        minn=2,
        maxn=4,
        minCount=2**30,
        bucket=200_000,
        lr=0.5,
        epoch=2,
        thread=1,
        verbose=0,
    )
    (out / "text").unlink()
    model.save_model(str(out / _MODEL_FILE))


class LanguageFilter:
    def __init__(self, folder: Path) -> None:
        import fasttext

        self._model = fasttext.load_model(str(folder / _MODEL_FILE))

    def is_foreign(self, line: str, language: str) -> bool:
        if count_words(line) < _FEWEST_WORDS:
            return False
        labels, _ = self._model.predict(_plain(line), threshold=_CERTAINTY)
        return any(label != _LABEL + language for label in labels)
