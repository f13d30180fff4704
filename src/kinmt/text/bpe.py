"""Byte-pair encoding in fastBPE's format, learned and applied by the `tokenizers` library."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import tokenizers

from kinmt.corpus.lines import read_lines
from kinmt.errors import KinmtError
from kinmt.text.segmenter import Segmenter
from kinmt.text.vocabulary import UNKNOWN, WORD_END, Vocabulary

Merge = tuple[str, str]

CODES_FILE = "bpe.codes"
_CODES_WORD_END = "</w>"
_UNKNOWN_SUBWORD = " unknown"  # No real token starts with a space.
# Stand-ins for whole tokens, when merges are learned on top of others.
_FIRST_STAND_IN = 0x10000


class Bpe(Segmenter):
    def __init__(self, merges: list[Merge], vocabulary: Vocabulary) -> None:
        self.merges = merges
        model = tokenizers.models.BPE(
            {**vocabulary.ids, _UNKNOWN_SUBWORD: UNKNOWN},
            merges,
            unk_token=_UNKNOWN_SUBWORD,
            end_of_word_suffix=WORD_END,
            cache_capacity=0,
        )
        super().__init__(vocabulary, lambda word: [subword.id for subword in model.tokenize(word)])

    @classmethod
    def covering(cls, merges: list[Merge], alphabet: Iterable[str], known: Sequence[str] = ()) -> "Bpe":
        """With the `known` tokens first, then every token that these merges can make of these characters."""
        subwords = [*known, *_single_characters(alphabet)]
        for left, right in merges:
            subwords += [left, right, left + right]
        return cls(merges, Vocabulary(list(dict.fromkeys(subwords))))

    @classmethod
    def load(cls, folder: Path) -> "Bpe":
        lines = (folder / CODES_FILE).read_text(encoding="utf-8").splitlines()
        return cls(_parse_codes(lines, folder / CODES_FILE), Vocabulary.load(folder))

    def further_merges(self, words: Counter[str], size: int) -> list[Merge]:
        """At most `size` merges of the tokens that these words now have."""
        spelt = Counter({tuple(self._split(word)): count for word, count in words.items()})
        return merges_of_tokens(spelt, self.vocabulary, size)

    def save(self, folder: Path, words: Counter[str]) -> None:
        """The third column of the codes says how often each merge applies to `words`."""
        uses: Counter[str] = Counter()
        for word, count in words.items():
            for index in self._split(word):
                uses[self.vocabulary.subwords[index]] += count
        lines = []
        for left, right in reversed(self.merges):
            count = uses.pop(left + right, 0)
            uses[left] += count
            uses[right] += count
            lines.append(f"{left} {right.replace(WORD_END, _CODES_WORD_END)} {count}\n")
        (folder / CODES_FILE).write_text("".join(reversed(lines)), encoding="utf-8", newline="\n")
        self.vocabulary.save(folder)


def learn_merges(words: Counter[str], size: int) -> list[Merge]:
    """At most `size` merges, each of a pair that occurs at least twice."""
    # Naming the single characters beforehand fixes their ids, and so the order of merges that tie.
    characters = _single_characters("".join(words))
    trainer = tokenizers.trainers.BpeTrainer(
        vocab_size=len(characters) + size,
        min_frequency=2,
        special_tokens=characters,
        end_of_word_suffix=WORD_END,
        show_progress=False,
    )
    learner = tokenizers.Tokenizer(tokenizers.models.BPE(end_of_word_suffix=WORD_END))
    learner.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    learner.train_from_iterator((f"{word} " * count for word, count in words.items()), trainer)
    merges = dict.fromkeys((left, right) for left, right in json.loads(learner.to_str())["model"]["merges"])
    # The codes format could not tell a literal `</w>` from the end of a word.
    return [merge for merge in merges if _CODES_WORD_END not in "".join(merge)][:size]


def merges_of_tokens(words: Counter[tuple[int, ...]], vocabulary: Vocabulary, size: int) -> list[Merge]:
    """As `learn_merges`, for words that are given as ids."""
    spelt = Counter({"".join([chr(_FIRST_STAND_IN + i) for i in ids]): n for ids, n in words.items()})

    def subword(stand_ins: str) -> str:
        return "".join(
            [vocabulary.subwords[ord(one) - _FIRST_STAND_IN] for one in stand_ins.rstrip(WORD_END)]
        )

    return [(subword(left), subword(right)) for left, right in learn_merges(spelt, size)]


def read_codes(path: Path) -> list[Merge]:
    """A user's own codes."""
    merges = _parse_codes(read_lines(path), path)
    if not merges:
        raise KinmtError(f"{path} has no merges. Give the output of `fast learnbpe`, or remove `codes`.")
    return merges


def _parse_codes(lines: Iterable[str], path: Path) -> list[Merge]:
    merges = []
    for number, line in enumerate(lines, 1):
        fields = line.split()
        if not fields:
            continue
        if len(fields) != 3 or not fields[2].isdigit():
            raise KinmtError(f"{path}, line {number}: expected fastBPE's `left right count`, not {line!r}.")
        left, right, _ = fields
        if right.endswith(_CODES_WORD_END):
            right = right.removesuffix(_CODES_WORD_END) + WORD_END
        merges.append((left, right))
    return list(dict.fromkeys(merges))


def _single_characters(alphabet: Iterable[str]) -> list[str]:
    return [character + end for character in sorted(set(alphabet) - {" "}) for end in ("", WORD_END)]
