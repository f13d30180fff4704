"""A recipe whose sizes are still open."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count, filterfalse
from typing import Any

from kinmt.corpus.finding import Found
from kinmt.model.settings import Shape

Entry = dict[str, Any]
_HELD_OUT_LINES, _HELD_OUT_SHARE = 500, 0.05
# Beside a larger pair, a dev set of fewer lines would only add noise to the choice of weights.
_FEWEST_HELD_OUT_LINES = 20
_MOST_OVERSAMPLING = 10


@dataclass
class Draft:
    method: str
    found: list[Found]
    sections: dict[str, dict[str, Entry]] = field(
        default_factory=lambda: {key: {} for key in ("corpora", "dev", "test", "stages")}
    )
    # By section and name.
    comments: dict[tuple[str, str], str] = field(default_factory=dict)
    # Each stage's share of the training time.
    shares: dict[str, float] = field(default_factory=dict)
    # The rates of stages that go on from another, as shares of a new model's.
    rates: dict[str, float] = field(default_factory=dict)
    # By corpus: how to select from it, if there is no time to translate it all.
    selections: dict[str, Entry] = field(default_factory=dict)
    # The recipe's other keys.
    settings: Entry = field(default_factory=dict)
    subword_corpora: list[str] = field(default_factory=list)
    used: list[Found] = field(default_factory=list)
    # Those of them that it trains on as pairs, and so the measure of its sizes.
    paired: list[Found] = field(default_factory=list)
    # Those that it is to translate, and each new language's relatives.
    directions: list[tuple[str, str]] = field(default_factory=list)
    relatives: dict[str, list[str]] = field(default_factory=dict)
    # Of the model that it starts from.
    pretrained: Shape | None = None
    # What the user should know before the run.
    notes: list[str] = field(default_factory=list)
    # Of each corpus from files.
    lines: dict[str, int] = field(default_factory=dict)

    @property
    def mostly_copies(self) -> bool:
        """Whether it translates between close languages."""
        return any(target in self.relatives.get(source, ()) for source, target in self.directions)

    def add(self, section: str, name: str, entry: Entry, comment: str = "") -> str:
        self.sections[section][name] = entry
        if comment:
            self.comments[section, name] = comment
        return name

    def add_new(self, name: str, entry: Entry, comment: str = "") -> str:
        """A corpus, numbered if the name is taken."""
        names = (f"{name}-{number}".removesuffix("-1") for number in count(1))
        return self.add(
            "corpora", next(filterfalse(self.sections["corpora"].__contains__, names)), entry, comment
        )

    def word_list(self, *languages: str) -> str | None:
        return next(self.add_text("words", *sorted(languages)), None)

    def add_stage(self, name: str, share: float, entry: Entry, comment: str) -> None:
        self.shares[name] = share
        self.add("stages", name, entry, comment)

    def parts(self, role: str, *languages: str) -> list[Found]:
        return [
            corpus for corpus in self.found if corpus.role == role and set(corpus.languages) == set(languages)
        ]

    def add_text(self, role: str, *languages: str) -> Iterator[str]:
        """Adds and names the files of this kind: one entry for those that are laid out alike."""
        section = role if role in ("dev", "test") else "corpora"
        layouts: dict[Any, list[Found]] = {}
        for part in self.parts(role, *languages):
            layouts.setdefault(part.languages if len(part.paths) < len(languages) else None, []).append(part)
            self.used += [part] * (part not in self.used)
        for index, (columns, parts) in enumerate(layouts.items()):
            name = "-".join(
                [*languages, *[role] * (role in ("text", "words")), *[str(index + 1)] * bool(index)]
            )
            if columns:
                entry: Entry = {
                    "file": _one_or_all([part.paths[0].name for part in parts]),
                    "languages": list(columns),
                }
            else:
                entry = {
                    "files": {
                        side: _one_or_all([part.paths[part.languages.index(side)].name for part in parts])
                        for side in languages
                    }
                }
            if section == "corpora":
                self.lines[name] = sum(part.size[0] for part in parts)
            yield self.add(section, name, entry)

    def weight(self, corpus: str, corpora: list[str]) -> float:
        """Equal shares help a small corpus, but a tiny one would be learned by heart."""
        share = _MOST_OVERSAMPLING * self.lines[corpus] / max(self.lines[other] for other in corpora)
        return min(1, float(f"{share:.2g}"))

    def add_held_out(
        self, corpora: list[str], *languages: str, sections: tuple[str, ...] = ("dev", "test")
    ) -> None:
        """The pair's own files, or else lines from the largest of its `corpora`."""
        corpus = max(corpora, key=self.lines.__getitem__)
        lines = max(1, min(_HELD_OUT_LINES, int(self.lines[corpus] * _HELD_OUT_SHARE)))
        for section in sections:
            has_files = list(self.add_text(section, *languages))
            if not has_files and (lines >= _FEWEST_HELD_OUT_LINES or not self.sections[section]):
                comment = f"Held out from {corpus}, and never trained on."
                self.add(
                    section, "-".join(languages), {"sample": {"corpus": corpus, "lines": lines}}, comment
                )


def _one_or_all(names: list[str]) -> str | list[str]:
    return names[0] if len(names) == 1 else names


def mt(corpus: str, into: str | None = None, weight: float = 1) -> Entry:
    task = {"objective": "mt", "corpus": corpus, "into": into, "weight": float(f"{weight:.2g}")}
    return {key: value for key, value in task.items() if value not in (None, 1)}
