"""Our best method for the text that a user has, as a recipe whose sizes are still open."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from kinmt.corpus.finding import Found

Entry = dict[str, Any]
_HELD_OUT_LINES, _HELD_OUT_SHARE = 500, 0.05
# Beside a larger pair, a dev set of fewer lines would only add noise to the choice of weights.
_FEWEST_HELD_OUT_LINES = 20
_MOST_OVERSAMPLING = 10
# At a higher rate, a short second stage spends most of its time winning back what it first loses.
_GENTLY = {"rate": 0.0007, "embedding_rate": 0.001}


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
    # The recipe's other keys.
    settings: Entry = field(default_factory=dict)
    subword_corpora: list[str] | None = None
    used: list[Found] = field(default_factory=list)
    # Of each corpus from files.
    lines: dict[str, int] = field(default_factory=dict)

    def add(self, section: str, name: str, entry: Entry, comment: str = "") -> str:
        self.sections[section][name] = entry
        if comment:
            self.comments[section, name] = comment
        return name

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
            self.used.append(part)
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


def _mt(corpus: str, into: str | None = None, weight: float = 1) -> Entry:
    task = {"objective": "mt", "corpus": corpus, "into": into, "weight": float(f"{weight:.2g}")}
    return {key: value for key, value in task.items() if value not in (None, 1)}


def from_parallel_text(found: list[Found]) -> Draft:
    """One model for every pair, both ways. A second stage adds any monolingual text, back-translated."""
    draft = Draft("training on the parallel text", found)
    pairs = sorted({tuple(sorted(corpus.languages)) for corpus in found if corpus.role == "train"})
    tasks = []
    corpora = {pair: list(draft.add_text("train", *pair)) for pair in pairs}
    parallel = list(draft.lines)
    for pair in sorted(pairs, key=lambda pair: -max(map(draft.lines.__getitem__, corpora[pair]))):
        draft.add_held_out(corpora[pair], *pair)
    for pair in pairs:
        tasks += [_mt(corpus, weight=draft.weight(corpus, parallel)) for corpus in corpora[pair]]
        tasks += [_mt(words, weight=0.05) for words in draft.add_text("words", *pair)]
    back = []
    for language in sorted({language for pair in pairs for language in pair}):
        for text in draft.add_text("text", language):
            for other in (side for pair in pairs if language in pair for side in pair if side != language):
                translate = {"corpus": text, "into": other, "with": "parallel"}
                back.append(
                    _mt(
                        draft.add("corpora", f"{language}-into-{other}", {"translate": translate}),
                        language,
                        0.7,
                    )
                )
    draft.add_stage("parallel", 0.55 if back else 1, {"train": tasks}, "Each pair, both ways.")
    if back:
        draft.method += ", then back-translating the monolingual text"
        draft.add_stage(
            "back-translated",
            0.45,
            {"from": "parallel", "train": tasks + back, "optimizer": _GENTLY},
            "Machine translations are only ever the source.",
        )
    return draft


def from_kin(found: list[Found], new: str, kin: str, hub: str) -> Draft:
    draft = Draft(
        f"rewriting the {kin} side of {kin}-{hub} as {new}, then back-translating the {new} text", found
    )
    pairs = list(draft.add_text("train", kin, hub))
    (text,) = draft.add_text("text", new)
    sources = [*pairs, text, *draft.add_text("text", kin)]
    word_list = next(draft.add_text("words", kin, new), None)
    listed = {"word_list": word_list} if word_list else {}
    reading, writing, weights = [], [], [draft.weight(corpus, pairs) for corpus in pairs]
    for index, corpus in enumerate(pairs):
        rewrite, suffix = (
            {"corpus": corpus, "from": kin, "into": new, **listed},
            f"-{index + 1}" * bool(index),
        )
        comment = f"{kin} written as {new}, by rules learned from {', '.join(sources)}."
        writing.append(draft.add("corpora", f"near-{new}{suffix}", {"rewrite": rewrite}, comment))
        comment = "The same, with each word drawn from its likely forms, so that real text is no surprise."
        reading.append(
            _mt(
                draft.add("corpora", f"varied-{new}{suffix}", {"rewrite": rewrite | {"samples": 3}}, comment),
                hub,
                weights[index],
            )
        )
    reading += [_mt(words, weight=0.05) for words in draft.add_text("words", new, hub)]
    back = draft.add(
        "corpora", f"{new}-into-{hub}", {"translate": {"corpus": text, "into": hub, "with": "rewritten"}}
    )
    draft.subword_corpora = [*writing, text]

    shared: Entry = {"subword_dropout": 0.08}
    if not list(draft.add_text("dev", new, hub)):
        shared["validate"] = {"round_trip": {"corpus": text, "via": hub}}
    if not list(draft.add_text("test", new, hub)):
        comment = f"There is no {new}-{hub} test set. This one only shows how well the model reads {kin}."
        draft.add_held_out(pairs, kin, hub, sections=("test",))
        name = next(iter(draft.sections["test"]))
        draft.add("test", name, draft.sections["test"][name] | {"into": hub}, comment)
        reading += [_mt(corpus, hub, 0.2 * weight) for corpus, weight in zip(pairs, weights, strict=True)]
        draft.subword_corpora += pairs
    shares = list(zip(writing, weights, strict=True))
    first = {"train": reading + [_mt(corpus, new, 0.6 * weight) for corpus, weight in shares]}
    second = {
        "from": "rewritten",
        "optimizer": _GENTLY,
        "train": [
            *reading,
            *(_mt(corpus, new, 0.5 * weight) for corpus, weight in shares),
            _mt(back, new, 0.4),
        ],
    }
    draft.add_stage(
        "rewritten",
        0.8,
        first | shared,
        f"With no {new}-{hub} dev set, weights are chosen by round trip." * ("validate" in shared),
    )
    draft.add_stage("back-translated", 0.2, second | shared, f"Real {new} becomes a target.")
    return draft
