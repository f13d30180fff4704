"""Finding the corpora in a folder by their usual names."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

from kinmt.corpus.lines import pair_lines, read_lines
from kinmt.corpus.pairs import read_pairs
from kinmt.corpus.rows import Row

_CODE = r"[a-z]{2,3}(?:_[A-Za-z]{2,4})?"
_WRAPPING = re.compile(r"(?:\.txt)?(?:\.gz|\.bz2|\.xz)?$")
_SIDE = re.compile(rf"(?P<stem>.+)\.(?P<language>{_CODE})")
_BOTH_SIDES = re.compile(rf"(?P<stem>(?:.*[._])?(?P<first>{_CODE})-(?P<second>{_CODE}))\.(?:tsv|tmx)")
_PAIR = re.compile(rf"(?:^|[._])({_CODE})-({_CODE})$")
# Endings that look like a language's code, and in such a folder are none.
_OTHER_ENDINGS = {
    "md",
    "py",
    "sh",
    "csv",
    "tsv",
    "tmx",
    "pdf",
    "doc",
    "odt",
    "rtf",
    "xls",
    "xml",
    "htm",
    "yml",
    "log",
    "zip",
    "tar",
    "tgz",
    "bak",
    "png",
    "jpg",
}
_ROLES = {
    "test": r"(?:(?<![a-z])|news|dev)test(?![a-z])",
    "dev": r"(?<![a-z])(?:dev|devel|valid|validation|tune)(?![a-z])|newsdev",
    "words": r"(?<![a-z])(?:words|wordlist|dict|dictionary|lexicon|glossary)(?![a-z])",
}
_PROFILE_LINES = 20_000


@dataclass(frozen=True)
class Found:
    stem: str
    languages: tuple[str, ...]
    # One for each language, or one that holds both.
    paths: tuple[Path, ...]

    @property
    def name(self) -> str:
        return self.paths[0].name if len(self.paths) == 1 else f"{self.stem}.*"

    @property
    def role(self) -> str:
        """`train`, `dev`, `test`, `words`, or `text` if it has one language."""
        named = next(
            (role for role, pattern in _ROLES.items() if re.search(pattern, self.stem.lower())), "train"
        )
        return "text" if named == "train" and len(self.languages) == 1 else named

    def rows(self) -> Iterator[Row]:
        if len(self.paths) < len(self.languages):
            return read_pairs(self.paths[0], None, self.languages)
        return pair_lines(list(map(read_lines, self.paths)), list(map(str, self.paths)))

    @cached_property
    def size(self) -> tuple[int, int]:
        """Lines with text, and the characters of one side."""
        lengths = [sum(map(len, row)) // len(row) for row in self.rows() if all(map(str.strip, row))]
        return len(lengths), sum(lengths)


def find_corpora(folder: Path) -> tuple[list[Found], list[Path]]:
    """The corpora, and the files that were not understood."""
    found, others = [], []
    sides: defaultdict[str, dict[str, Path]] = defaultdict(dict)
    for path in sorted(path for path in folder.iterdir() if path.is_file() and not path.name.startswith(".")):
        name = _WRAPPING.sub("", path.name, count=1)
        if (both := _BOTH_SIDES.fullmatch(name)) and both["first"] != both["second"]:
            found.append(Found(both["stem"], (both["first"], both["second"]), (path,)))
        elif (side := _SIDE.fullmatch(name)) and side["language"] not in {
            *_OTHER_ENDINGS,
            *sides[side["stem"]],
        }:
            sides[side["stem"]][side["language"]] = path
        else:
            others.append(path)
    for stem, files in sides.items():
        pair = _PAIR.search(stem)
        # Without a pair in the name, only a word such as `train` or `dev` says that the lines are paired.
        both_sides = Found(stem, tuple(files), tuple(files.values()))
        says_parallel = both_sides.role != "train" or re.search("train|parallel|bitext", stem.lower())
        if (
            len(files) == 2
            and "mono" not in stem.lower()
            and (set(pair.groups()) == set(files) if pair else says_parallel)
        ):
            found.append(both_sides)
            continue
        for language, path in files.items():
            text = Found(stem, (language,), (path,))
            if text.role == "text" and not pair:
                found.append(text)
            else:
                others.append(path)
    return found, sorted(others)


def likeness(corpora: list[Found], first: str, second: str) -> float:
    """From 0 to 1: the cosine of the letter trigrams in two languages' distinct words."""

    def trigrams(language: str) -> Counter[str]:
        lines = (
            row[c.languages.index(language)]
            for c in corpora
            if language in c.languages
            for row in islice(c.rows(), _PROFILE_LINES)
        )
        words = {f" {word} " for line in lines for word in re.findall(r"[^\W\d]+", line.lower())}
        return Counter(word[start : start + 3] for word in words for start in range(len(word) - 2))

    ours, theirs = trigrams(first), trigrams(second)
    product = sum(count * theirs[trigram] for trigram, count in ours.items())
    return product / max(1, math.hypot(*ours.values()) * math.hypot(*theirs.values()))
