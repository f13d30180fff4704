"""Finding the corpora in a folder by their usual names."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, islice
from pathlib import Path

from kinmt.corpus.lines import is_archive, read_lines
from kinmt.corpus.pairs import languages_named_in
from kinmt.corpus.read import LocalFile, rows_of_pairs, rows_of_sides
from kinmt.corpus.rows import Row
from kinmt.corpus.tags import TAG, Tag, parse_tag
from kinmt.corpus.words import LETTERS
from kinmt.errors import KinmtError

_COMPRESSION = r"(?i:\.gz|\.bz2|\.xz|\.zip)?"
_SIDE = re.compile(rf"(?P<stem>.+?)\.(?P<language>{TAG})(?i:\.txt)?{_COMPRESSION}")
_PAIR = re.compile(rf"(?:^|[._ -])({TAG})-({TAG})$")
_BOTH_SIDES = re.compile(rf"(?P<stem>.+?)(?i:\.(?P<form>tsv|csv|tmx|txt)){_COMPRESSION}")
# Endings of other kinds of file. Many are a language's code too, as `bak` is Bashkir's and `tar` Rarámuri's.
_TEXT_ENDINGS = {"txt", "csv", "tsv", "tmx", "xml", "htm", "md", "rtf", "gz", "xz"}
_OTHER_ENDINGS = _TEXT_ENDINGS | {
    *("py", "sh", "yml", "ini", "cfg", "log", "bak", "old", "tmp", "ids", "idx", "bpe", "tok", "src", "tgt"),
    *("trg", "pdf", "doc", "odt", "ods", "xls", "zip", "tar", "tgz", "png", "jpg", "bin", "po", "srt"),
}
_ROLES = {
    "test": r"(?:news|dev|iwslt)?(?:test|tst)(?:s|ing|sets?|data)?|held ?out",
    "dev": r"(?:news)?(?:dev|devel|development|val|valid|validation|tune|tuning)(?:sets?|data)?",
    "eval": r"(?:eval|evaluation)(?:sets?|data)?",
    "words": r"words|wordlist|dict|dictionary|lexicon|glossary",
    "text": r"mono[a-z]*",
    "train": r"(?:train|parallel|bitext)[a-z]*",
}
_PROFILE_LINES = 20_000


@dataclass(frozen=True)
class Found:
    stem: str
    # `train`, `dev`, `test`, `words`, or `text` if it has one language.
    role: str
    languages: tuple[str, ...]
    # One for each language, or one that holds both.
    paths: tuple[Path, ...]

    @property
    def name(self) -> str:
        return self.paths[0].name if len(self.paths) == 1 else f"{self.stem}.*"

    def rows(self) -> Iterator[Row]:
        files = [LocalFile(path) for path in self.paths]
        if len(files) < len(self.languages):
            return rows_of_pairs(files, self.languages)
        return rows_of_sides([[file] for file in files])

    @cached_property
    def size(self) -> tuple[int, int]:
        """Lines with text, and the characters of one side."""
        lengths = [sum(map(len, row)) // len(row) for row in self.rows() if all(map(str.strip, row))]
        return len(lengths), sum(lengths)


def find_corpora(folder: Path) -> tuple[list[Found], list[Path]]:
    """The corpora, and the files that were not understood."""
    paths = sorted(path for path in folder.iterdir() if path.is_file() and not path.name.startswith("."))
    sides: defaultdict[str, dict[str, Path]] = defaultdict(dict)
    for path in paths:
        if side := _SIDE.fullmatch(path.name):
            language = side["language"]
            sides[side["stem"]].setdefault(language.lower() if language.isalpha() else language, path)
    named = {language for stem, files in sides.items() if len(files) > 1 for language in pair_in(stem, files)}
    found = [corpus for stem, files in sides.items() for corpus in _from_sides(stem, files, named)]
    known = {language for corpus in found for language in corpus.languages}
    used = {path for corpus in found for path in corpus.paths}
    found = [corpus for path in paths if path not in used for corpus in _from_one_file(path, known)] + found
    used = {path for corpus in found for path in corpus.paths}
    return [_as_dev_or_test(corpus, found) for corpus in found], [path for path in paths if path not in used]


def pair_in(stem: str, likely: Collection[str] = ()) -> tuple[str, ...]:
    """The two languages that a name ends in."""
    for first in likely:
        for second in set(likely) - {first}:
            if re.search(rf"(?:^|[._ -]){first}[-_]{second}$", stem, re.IGNORECASE):
                return first, second
    found = _PAIR.search(stem) or _PAIR.search(stem.lower())
    return found.groups() if found and found[1] != found[2] else ()


def _role_in(stem: str, pair: tuple[str, ...]) -> str | None:
    """Not by the languages' codes, since `dev`, `val` and `tst` are three of them."""
    name = stem[: len(stem) - len("-".join(pair))]
    words = " ".join(re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))
    return next((role for role, pattern in _ROLES.items() if re.search(rf"\b(?:{pattern})\b", words)), None)


def _from_sides(stem: str, files: dict[str, Path], named: set[str]) -> Iterator[Found]:
    """`named` are the languages of the pairs that are named in the folder."""
    pair = pair_in(stem, files)
    if pair and not set(pair) & set(files):
        pair = ()
    role = _role_in(stem, pair)
    if pair and role != "text":
        if set(pair) <= set(files):
            yield Found(stem, role or "train", pair, (files[pair[0]], files[pair[1]]))
        return
    sure = {
        language: path
        for language, path in files.items()
        if language in named or language not in _OTHER_ENDINGS
    }
    # `train.en.bak` is a copy, but `train.bak` beside only `train.en` is its other side.
    if role and not _SIDE.fullmatch(stem) and (role == "text" or len(sure) < 2 <= len(files)):
        sure |= {code: path for code, path in files.items() if code not in _TEXT_ENDINGS and _is_text(path)}
    # Without a pair in the name, only a word such as `train` or `dev` says that the lines are paired.
    pairs = list(combinations(sorted(sure), 2)) if role not in (None, "text") else []
    if len(pairs) > 1:
        lines = {language: sum(1 for _ in read_lines(path)) for language, path in sure.items()}
        pairs = [(first, second) for first, second in pairs if lines[first] == lines[second]]
    for languages in pairs:
        yield Found(stem, str(role), languages, tuple(sure[language] for language in languages))
    for language in sorted(sure.keys() - {language for languages in pairs for language in languages}):
        if role in (None, "text", "train"):
            yield Found(stem, "text", (language,), (sure[language],))


def _is_text(path: Path) -> bool:
    try:
        return not is_archive(path) and any(islice(read_lines(path), 100))
    except KinmtError:
        return False


def _from_one_file(path: Path, known: set[str]) -> Iterator[Found]:
    """Its languages are in its name or, failing that, inside it."""
    if not (found := _BOTH_SIDES.fullmatch(path.name)):
        return
    pair = pair_in(found["stem"], known)
    role = _role_in(found["stem"], pair)
    if not pair and found["form"].lower() != "txt" and role != "text":
        try:
            tags = languages_named_in(path)
        except KinmtError:
            return
        pair = tuple(_code_of(tag, tags, known) for tag in tags)
    if len(pair) == len(set(pair)) == 2 and role != "text":
        yield Found(found["stem"], role or "train", pair, (path,))


def _code_of(tag: Tag, beside: list[Tag], known: set[str]) -> str:
    """As the folder's other files write it, if they do."""
    has_twin = sum(other.language == tag.language for other in beside) > 1
    fitting = sorted(
        code for code in known if parse_tag(code) == tag or (tag.fit(parse_tag(code)) and not has_twin)
    )
    return next(iter(fitting), "-".join(filter(None, tag)))


def _as_dev_or_test(corpus: Found, found: list[Found]) -> Found:
    """People call either `eval`. It is the dev set where only that is missing."""
    roles = {other.role for other in found if set(other.languages) == set(corpus.languages)}
    if corpus.role == "eval":
        return replace(corpus, role="dev" if "test" in roles and "dev" not in roles else "test")
    return corpus


def likenesses(corpora: list[Found], language: str, others: Collection[str]) -> dict[str, float]:
    """From 0 to 1: the cosine of the letter trigrams in `language`'s distinct words and in each other's."""

    def trigrams(language: str) -> Counter[str]:
        lines = (
            row[c.languages.index(language)]
            for c in corpora
            if language in c.languages
            for row in islice(c.rows(), _PROFILE_LINES)
        )
        words = {f" {word} " for line in lines for word in LETTERS.findall(line.lower())}
        return Counter(word[start : start + 3] for word in words for start in range(len(word) - 2))

    def cosine(theirs: Counter[str]) -> float:
        product = sum(count * theirs[trigram] for trigram, count in ours.items())
        return product / max(1, math.hypot(*ours.values()) * math.hypot(*theirs.values()))

    ours = trigrams(language)
    return {other: cosine(trigrams(other)) for other in others}
