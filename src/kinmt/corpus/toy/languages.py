"""English and three invented languages, each of which can say any toy sentence.

qab and qac are close kin: one grammar, with regular sound changes, other endings and some unrelated words.
qaa is a distant relative, with half of their roots and its own word order.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from random import Random

from kinmt.corpus.toy import lexicon
from kinmt.corpus.toy.meaning import Clause, Phrase, Sentence

Words = list[str | None]


class Language(ABC):
    def say(self, sentence: Sentence) -> str:
        clauses = [self.clause(sentence.first)]
        if sentence.second:
            clauses.append([self.word(sentence.second[0]), *self.clause(sentence.second[1])])
        text = ", ".join(" ".join(filter(None, words)) for words in clauses)
        return text[0].upper() + text[1:] + sentence.mark

    @abstractmethod
    def word(self, meaning: str) -> str: ...

    @abstractmethod
    def clause(self, clause: Clause) -> Words: ...


class English(Language):
    def word(self, meaning: str) -> str:
        return meaning

    def clause(self, clause: Clause) -> Words:
        place = [clause.place[0], *self._phrase(clause.place[1])] if clause.place else []
        return [
            *self._phrase(clause.subject),
            self._verb(clause),
            *self._phrase(clause.object),
            *place,
            clause.adverb,
        ]

    def _verb(self, clause: Clause) -> str:
        if clause.negated:
            return f"{'did' if clause.past else 'do' if clause.subject.plural else 'does'} not {clause.verb}"
        if clause.past:
            return clause.verb.removesuffix("e") + "ed"
        return clause.verb if clause.subject.plural else clause.verb + "s"

    def _phrase(self, phrase: Phrase | None) -> Words:
        if phrase is None:
            return []
        opener = "the" if phrase.definite else str(phrase.count or "")
        if not (opener or phrase.plural or phrase.is_name):
            opener = "an" if (phrase.adjective or phrase.noun)[0] in "aeiou" else "a"
        return [opener, phrase.adjective, phrase.noun + "s" * phrase.plural]


@dataclass(frozen=True)
class Invented(Language):
    roots: dict[str, str] = field(repr=False)
    # Singular and plural, of the subject and then of other nouns; of the present and then of the past.
    noun_endings: tuple[str, str, str, str]
    verb_endings: tuple[str, str, str, str]
    adjective_endings: tuple[str, str]
    verb_last: bool
    adjective_last: bool
    # A further word that marks the past.
    auxiliary: str | None = None

    def word(self, meaning: str) -> str:
        return self.roots[meaning]

    def clause(self, clause: Clause) -> Words:
        verb = [
            self.word(clause.adverb) if clause.adverb else None,
            self.word("not") if clause.negated else None,
            self.auxiliary if clause.past else None,
            self.word(clause.verb) + self.verb_endings[2 * clause.past + clause.subject.plural],
        ]
        subject = self._phrase(clause.subject, is_subject=True)
        thing = self._phrase(clause.object) if clause.object else []
        place = [self.word(clause.place[0]), *self._phrase(clause.place[1])] if clause.place else []
        return [*subject, *thing, *place, *verb] if self.verb_last else [*place, *subject, *verb, *thing]

    def _phrase(self, phrase: Phrase, is_subject: bool = False) -> Words:
        if phrase.is_name:
            return [phrase.noun]
        opener = self.word("the") if phrase.definite else str(phrase.count or "")
        noun = self.word(phrase.noun) + self.noun_endings[2 * (not is_subject) + phrase.plural]
        adjective = phrase.adjective and self.word(phrase.adjective) + self.adjective_endings[phrase.plural]
        return [opener, noun, adjective] if self.adjective_last else [opener, adjective, noun]


_QAA_SOUNDS = str.maketrans({"u": "ou", "v": "f", "e": "í"})
_QAC_SOUNDS = str.maketrans({"h": "g", "č": "c", "ó": "u", "r": "ř", "v": "w"})


def family(seed: int, drifted: bool = False) -> dict[str, Language]:
    random = Random(seed)
    used: set[str] = set()

    def new_root(syllables: int) -> str:
        while True:
            root = "".join(
                random.choice("bdhklmnprstvzč") + random.choice("aeiouó") for _ in range(syllables)
            )
            root += random.choice("dhklmnrstč")
            # No sound change may make two words one.
            if (changed := root.translate(_QAC_SOUNDS)) not in used:
                used.add(changed)
                return root

    short = f"the not {lexicon.PREPOSITIONS} {lexicon.CONJUNCTIONS}".split()
    groups = [*lexicon.NOUNS.values(), *lexicon.VERBS.values(), *lexicon.ADJECTIVES.values(), lexicon.ADVERBS]
    syllables = dict.fromkeys(" ".join(groups).split(), 2) | dict.fromkeys(short, 1)
    qab = {meaning: new_root(count) for meaning, count in syllables.items()}

    def descend(sounds: dict[int, str], replaced_share: float) -> dict[str, str]:
        return {
            meaning: (new_root(syllables[meaning]) if random.random() < replaced_share else root).translate(
                sounds
            )
            for meaning, root in qab.items()
        }

    qaa, qac = descend(_QAA_SOUNDS, 0.5), descend(_QAC_SOUNDS, 0.1)
    languages: dict[str, Language] = {
        "en": English(),
        "qaa": Invented(qaa, ("", "y", "ou", "ech"), ("í", "ají", "il", "ili"), ("ý", "é"), False, False),
        "qab": Invented(qab, ("a", "i", "u", "ami"), ("e", "eja", "eše", "echu"), ("y", "ej"), True, True),
    }
    near = Invented(qac, ("a", "y", "u", "ami"), ("o", "eju", "ešo", "echu"), ("y", "ej"), True, True)
    return languages | {"qac": replace(near, adjective_last=False, auxiliary="byl") if drifted else near}
