"""How each language of a model is written: its capitals, abbreviations and characters.

All of it is counted in the model's own tokenised corpora, and stored beside its subwords.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import chain, islice
from pathlib import Path

import regex

from kinmt.corpus.rows import Rows, lines_by_language
from kinmt.corpus.words import LETTERS, WORD
from kinmt.files import read_json, write_json
from kinmt.text.markers import ENDINGS, MARKERS, SLOTS, SPACE_STAND_INS
from kinmt.text.reversible import JOINER
from kinmt.text.vocabulary import WORD_END, Vocabulary

CONVENTIONS_FILE = "conventions.json"
# In tokenised text, after any quotation marks, brackets and tags, but not after a number or a slot.
FIRST_WORD = regex.compile(rf"([^\p{{L}}\p{{N}}_\n{SLOTS}]*+)(\p{{L}}\S*)")
# A line that has such a word is neither a title nor in capitals.
LONG_LOWER_CASE_WORD = regex.compile(r"(?<!\S)\p{Ll}[\p{L}\p{M}]{3}")

_MOST_LINES, _MOST_FORMS, _MOST_STARTERS = 150_000, 60_000, 1_000
# How much of a word's use makes a spelling with capitals one of its own.
_FORM_SHARE, _ACRONYM_SHARE = 0.1, 0.01
_RAREST_CHARACTER, _RAREST_SPACE_IN_LINES = 1e-6, 0.01
_LONGEST_ABBREVIATION = 7
_ORDINALS_IN_LINES = 0.004
_DOT = f" {JOINER}."
_SMALL_NUMBER = regex.compile(rf"\S .*[{SLOTS}] [{ENDINGS}]$")
_TWO_CAPITALS = regex.compile(r"\p{Lu}{2}\p{Ll}")
_PREFIXED_NAME = regex.compile(r"\p{Ll}+\p{Lu}")


@dataclass(frozen=True)
class Conventions:
    # Words as they are spelt inside a sentence, the most frequent first.
    forms: list[str] = field(default_factory=list)
    # Words that, so spelt, mostly start a sentence.
    starters: list[str] = field(default_factory=list)
    # In lower case, without their dot.
    abbreviations: list[str] = field(default_factory=list)
    # Whether a dot after a small number may make it an ordinal.
    ordinals: bool = True
    # Marks that end its sentences, whatever Unicode says of them.
    stops: str = ""
    # Whether its sentences start with a capital, and whether capitals are its only letters.
    capitalises: bool = True
    only_capitals: bool = False
    # Whether `uThabo` starts a sentence as `UThabo`.
    capitalises_prefixes: bool = False
    # Letters and digraphs whose capital is not Unicode's.
    capitals: dict[str, str] = field(default_factory=dict)
    # The characters that a model has seen enough of. Empty if they were not counted.
    alphabet: str = ""

    def extended(self, other: "Conventions") -> "Conventions":
        """With the words and characters that further text adds. What is known stays."""
        known = {form.lower() for form in self.forms}
        return replace(
            self,
            forms=self.forms + [form for form in other.forms if form.lower() not in known],
            abbreviations=sorted({*self.abbreviations, *other.abbreviations}),
            alphabet="".join(sorted({*self.alphabet, *other.alphabet})),
        )


def save_conventions(folder: Path, conventions: Mapping[str, Conventions]) -> None:
    write_json(folder / CONVENTIONS_FILE, {name: asdict(own) for name, own in sorted(conventions.items())})


def load_conventions(folder: Path) -> dict[str, Conventions]:
    return {name: Conventions(**own) for name, own in read_json(folder / CONVENTIONS_FILE).items()}


def guess_conventions(vocabulary: Vocabulary, abbreviations: Collection[str]) -> Conventions:
    """Where none were learned, the vocabulary still knows the common words, and Moses its abbreviations."""
    words = [token.removesuffix(WORD_END) for token in vocabulary.subwords if token.endswith(WORD_END)]
    forms = [word for word in words if len(word) > 1 and WORD.fullmatch(word)]
    dotted = [word[:-1] for word in words if len(word) > 2 and word[-1] == "." and word[:-1].isalpha()]
    return Conventions(
        forms=forms,
        starters=[word.capitalize() for word in forms if word.islower()][: _MOST_STARTERS // 4],
        abbreviations=[word.lower() for word in (*abbreviations, *dotted)],
    )


def learn_conventions(parts: Sequence[Rows], languages: Iterable[str]) -> dict[str, Conventions]:
    sizes = lines_by_language(parts)

    def sample(language: str) -> list[str]:
        lines = chain.from_iterable(part.side(language) for part in parts if language in part.languages)
        return list(islice(lines, None, None, -(-sizes[language] // _MOST_LINES)))

    return {language: conventions_of(sample(language)) for language in languages}


def conventions_of(lines: Sequence[str]) -> Conventions:
    """`lines` are tokenised, and most of them are one sentence each."""
    tokens: Counter[str] = Counter()
    inside: Counter[str] = Counter()
    first_words: Counter[str] = Counter()
    for line in lines:
        words = line.split(" ")
        if found := FIRST_WORD.match(line):
            first_words[found[2]] += 1
        if LONG_LOWER_CASE_WORD.search(line):
            inside.update(words)
            inside[found[2] if found else ""] -= 1
        else:
            tokens.update(words)
            tokens[found[2] if found else ""] -= 1
    tokens = tokens + inside + first_words
    inside = Counter({word: count for word, count in inside.items() if count > 0 and WORD.fullmatch(word)})
    characters: Counter[str] = Counter()
    for token, count in tokens.items():
        for character in token:
            characters[character] += count

    starters = [word for word, count in _by_frequency(first_words) if 3 <= count >= 0.4 * tokens[word]]
    starters = starters[:_MOST_STARTERS]
    abbreviations, ordinals = _dotted_words(lines, tokens, {*starters})
    forms = _forms(inside)
    capital, small = (
        sum(count for word, count in first_words.items() if word[0] != change(word[0]))
        for change in (str.lower, str.title)
    )
    return Conventions(
        forms=forms,
        starters=starters,
        abbreviations=abbreviations,
        ordinals=ordinals,
        stops=_stops(lines),
        capitalises=capital >= small / 3,
        only_capitals=sum(map(str.isupper, lines)) > 0.7 * len(lines),
        capitalises_prefixes=_capitalises_prefixes(forms, first_words),
        capitals=_capitals(tokens, characters),
        alphabet=_alphabet(characters, len(lines)),
    )


def _by_frequency(counts: Mapping[str, int]) -> list[tuple[str, int]]:
    """Ties go by spelling. In the order of the text, they would spell out its sentences."""
    return sorted(counts.items(), key=lambda entry: (-entry[1], entry[0]))


def _forms(inside: Counter[str]) -> list[str]:
    counts = Counter(inside)
    # The parts of `l'homme` and `Nord-Süd` are words too.
    for word, count in inside.items():
        if not word.isalpha() and len(parts := LETTERS.findall(word)) > 1:
            counts.update(dict.fromkeys(parts, count))
    totals: Counter[str] = Counter()
    for word, count in counts.items():
        totals[word.lower()] += count
    return [
        word
        for word, count in _by_frequency(counts)
        if count > 1
        and (
            word.islower()
            or count >= totals[word.lower()] * (_ACRONYM_SHARE if word.isupper() else _FORM_SHARE)
        )
    ][:_MOST_FORMS]


def _dotted_words(lines: Sequence[str], tokens: Counter[str], starters: set[str]) -> tuple[list[str], bool]:
    """The abbreviations, and whether there are ordinals, much as in Punkt (Kiss and Strunk, 2006).

    An abbreviation seldom lacks its dot, and the sentence often goes on after it.
    """
    going_on: Counter[str] = Counter()
    ending: Counter[str] = Counter()
    for line in lines:
        pieces = line.split(_DOT)
        for before, after in zip(pieces, pieces[1:], strict=False):
            if after.startswith((".", JOINER)):
                continue
            word = SLOTS[0] if _SMALL_NUMBER.search(before[-12:]) else before.rpartition(" ")[2].lower()
            following = FIRST_WORD.match(after)
            ends = following[2] in starters if following else not any(slot in after for slot in SLOTS)
            (ending if ends else going_on)[word] += 1
    uses: Counter[str] = Counter()
    for token, count in tokens.items():
        uses[token.lower()] += count
    abbreviations = [
        word
        for word, count in going_on.items()
        if len(word) <= _LONGEST_ABBREVIATION
        and count > max(ending[word], len(word) > 3)
        and count + ending[word] > 0.6 * uses[word]
    ]
    # Whoever split the corpus into lines may have cut after every `Sr.` too.
    abbreviations += [
        word for word, count in ending.items() if len(word) <= 3 <= count > 0.8 * uses[word] > tokens[word]
    ]
    ordinals = going_on[SLOTS[0]] >= min(ending[SLOTS[0]] / 2, _ORDINALS_IN_LINES * len(lines))
    return sorted({*filter(WORD.fullmatch, abbreviations)}), ordinals


def _stops(lines: Sequence[str]) -> str:
    """People type what their keyboard has: a colon for the Armenian stop, a bar for the danda."""
    last = Counter(line[-1] for line in lines if line)
    common = [mark for mark, count in last.items() if count > len(lines) / 3]
    return "".join(sorted(mark for mark in common if regex.match(r"[\p{Po}|]", mark) and mark not in "\"',"))


def _capitalises_prefixes(forms: list[str], first_words: Counter[str]) -> bool:
    prefixed = [form for form in forms if _PREFIXED_NAME.match(form)]
    raised = sum(first_words[form[0].upper() + form[1:]] > 0 for form in prefixed)
    return raised > max(2, sum(first_words[form] > 0 for form in prefixed))


def _capitals(tokens: Counter[str], characters: Counter[str]) -> dict[str, str]:
    """The dotted i of a language that has a dotless one too, and digraphs such as the Dutch IJ."""
    capitals = {"i": "İ"} if characters["İ"] and characters["ı"] > characters["i"] / 20 else {}
    starts = Counter(word[:2] for word in tokens if len(word) > 2 and word[2:].islower())
    digraphs = Counter(word[:2] for word in tokens if _TWO_CAPITALS.match(word) and word.lower() in tokens)
    # Not an acronym with an ending, as in `CDs`, nor a prefix before a name, as in `UThabo`.
    return capitals | {
        start.lower(): start
        for start, count in sorted(digraphs.items())
        if count > max(tokens[start], 2 * (starts[start.capitalize()] + starts[start[0].lower() + start[1]]))
    }


def _alphabet(characters: Counter[str], lines: int) -> str:
    fewest = _RAREST_CHARACTER * characters.total()
    common = "".join(
        character
        for character, count in characters.items()
        if character not in MARKERS
        and count >= (_RAREST_SPACE_IN_LINES * lines if character in SPACE_STAND_INS else fewest)
    )
    return "".join(sorted({*common, *common.lower(), *common.upper()}))
