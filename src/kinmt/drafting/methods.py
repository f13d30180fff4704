"""Our best method for the text that a user has."""

from typing import NamedTuple

from kinmt.corpus.finding import Found
from kinmt.drafting.draft import Draft, Entry, mt

# At a higher rate, a short second stage spends most of its time winning back what it first loses.
_GENTLY = {"rate": 0.0007, "embedding_rate": 0.001}
# With fewer real pairs beside a relative, they get a smaller share, or they would be learned by heart.
_AMPLE_PAIRS = 10_000
# In characters. A model that has seen only shorter lines stops early on ordinary sentences.
_SHORT_LINE = 60


class Round(NamedTuple):
    """Of back-translation, after which a model can translate better for the next."""

    stage: str
    # Of the training time, and of the first stage's rates.
    share: float
    rate: float
    # Of each language's back-translated text, where all that is rewritten has 1.
    weight: float


_FIRST_SHARE, _ROUNDS = 0.3, (Round("back-translated", 0.3, 0.7, 0.5), Round("iterated", 0.4, 0.5, 0.75))


def from_parallel_text(found: list[Found]) -> Draft:
    """One model for every pair, both ways. A second stage adds any monolingual text, back-translated."""
    draft = Draft("training on the parallel text", found)
    pairs = sorted({tuple(sorted(corpus.languages)) for corpus in found if corpus.role == "train"})
    draft.directions = [way for first, second in pairs for way in ((first, second), (second, first))]
    tasks = []
    corpora = {pair: list(draft.add_text("train", *pair)) for pair in pairs}
    parallel, draft.paired = list(draft.lines), list(draft.used)
    for pair in sorted(pairs, key=lambda pair: -max(map(draft.lines.__getitem__, corpora[pair]))):
        draft.add_held_out(corpora[pair], *pair)
    for pair in pairs:
        tasks += [mt(corpus, weight=draft.weight(corpus, parallel)) for corpus in corpora[pair]]
        tasks += [mt(words, weight=0.05) for words in draft.add_text("words", *pair)]
    back = []
    for language in sorted({language for pair in pairs for language in pair}):
        for text in draft.add_text("text", language):
            for other in (side for pair in pairs if language in pair for side in pair if side != language):
                translate = {"corpus": text, "into": other, "with": "parallel"}
                back.append(
                    mt(
                        draft.add("corpora", f"{language}-into-{other}", {"translate": translate}),
                        language,
                        0.7,
                    )
                )
    lines, characters = map(sum, zip(*(corpus.size for corpus in draft.paired), strict=True))
    shared = {"joined_pairs": 0.6} if characters / lines < _SHORT_LINE else {}
    draft.add_stage("parallel", 0.55 if back else 1, {"train": tasks} | shared, "Each pair, both ways.")
    if back:
        draft.method += ", then back-translating the monolingual text"
        draft.add_stage(
            "back-translated",
            0.45,
            {"from": "parallel", "train": tasks + back, "optimizer": _GENTLY} | shared,
            "Machine translations are only ever the source.",
        )
    return draft


def from_kin(found: list[Found], new: str, relatives: list[str], hub: str) -> Draft:
    """`relatives` have parallel text with the `hub`, or are the hub itself."""
    draft = Draft("", found, directions=[(new, hub), (hub, new)], relatives={new: relatives})
    pairs = {kin: list(draft.add_text("train", kin, hub)) for kin in relatives if kin != hub}
    draft.paired = list(draft.used)
    real, texts = list(draft.add_text("train", new, hub)), {}
    for language in dict.fromkeys((new, hub, *relatives)):
        texts[language] = list(draft.add_text("text", language))
    tasks = [task for kin, own in pairs.items() for task in _from_relative(draft, own, kin, new, hub)]
    ways = [f"the {kin} side of {kin}-{hub}" for kin in pairs]
    at_first: list[Entry] = []
    if hub in relatives:
        reading, at_first = _from_hub(draft, texts, new, hub)
        tasks += reading
        ways.append(f"the {hub} text")
    draft.method = f"rewriting {' and '.join(ways)} as {new}, then back-translating"
    tasks += [mt(words, weight=0.05) for words in draft.add_text("words", new, hub)]
    draft.subword_corpora += [*texts[new], *texts[hub], *real]

    shared: Entry = {"subword_dropout": 0.08}
    if real:
        draft.add_held_out(real, new, hub)
    elif not list(draft.add_text("dev", new, hub)):
        shared["validate"] = {"round_trip": {"corpus": texts[new][0], "via": hub}}
    if not (real or list(draft.add_text("test", new, hub))) and pairs:
        tasks += _testing_the_relative(draft, *next(iter(pairs.items())), new, hub)
    comment = f"With no {new}-{hub} dev set, weights are chosen by round trip." * ("validate" in shared)
    draft.add_stage("rewritten", _FIRST_SHARE, {"train": tasks + at_first} | shared, comment)

    whole, before = sum(task.get("weight", 1) for task in tasks), "rewritten"
    for stage, share, rate, weight in _ROUNDS:
        added = [
            mt(one, weight=whole * weight * min(1, draft.lines[one] / _AMPLE_PAIRS) ** 0.5) for one in real
        ]
        for language, other in ((new, hub), (hub, new)):
            for text in texts[language]:
                translate = {"corpus": text, "into": other, "with": before}
                name = draft.add_new(f"{language}-into-{other}", {"translate": translate})
                added.append(mt(name, language, whole * weight / len(texts[language])))
        comment = f"Real text becomes the target, and the stage {before} writes its source."
        draft.add_stage(stage, share, {"from": before, "train": tasks + added} | shared, comment)
        draft.rates[stage], before = rate, stage
    for sample in list(draft.sections["dev"])[:1]:
        draft.selections = {text: {"like": sample, "with": "rewritten"} for text in texts[hub]}
    return draft


def _rewriting(draft: Draft, source: str, into: str) -> Entry:
    word_list = draft.word_list(source, into)
    return {"from": source, "into": into} | ({"word_list": word_list} if word_list else {})


def _from_relative(draft: Draft, pairs: list[str], kin: str, new: str, hub: str) -> list[Entry]:
    tasks = []
    for corpus in pairs:
        rewrite, weight = {"corpus": corpus, **_rewriting(draft, kin, new)}, draft.weight(corpus, pairs)
        near = draft.add_new(f"near-{new}", {"rewrite": rewrite}, f"{kin} written as {new}.")
        comment = "The same, with each word drawn from its likely forms, so that real text is no surprise."
        varied = draft.add_new(f"varied-{new}", {"rewrite": rewrite | {"samples": 3}}, comment)
        tasks += [mt(varied, hub, weight), mt(near, new, 0.6 * weight)]
        draft.subword_corpora.append(near)
    return tasks


def _from_hub(
    draft: Draft, texts: dict[str, list[str]], new: str, hub: str
) -> tuple[list[Entry], list[Entry]]:
    """Each language's own text, rewritten as the other, is a source for it. That needs no parallel text.

    Returns the tasks that read the rewritten hub, and those that back-translation later replaces.
    """
    with_hub = {one.languages for one in draft.found if one.role == "train" and hub in one.languages}
    # A relative's pairs already teach their side in the hub.
    taught = draft.relatives[new] if texts[hub] else []
    others = sorted({language for pair in with_hub for language in pair} - {new, hub, *taught})
    sides = [corpus for other in others for corpus in draft.add_text("train", other, hub)]
    draft.paired += draft.parts("text", new) + draft.parts("text", hub)

    def rewritten(corpora: list[str], source: str, into: str) -> list[str]:
        rewrite = _rewriting(draft, source, into) | {"paired": True, "samples": 2}
        comment = f"{source} with its rewrite."
        return [
            draft.add_new(f"{source}-as-{into}", {"rewrite": {"corpus": one} | rewrite}, comment)
            for one in corpora
        ]

    of_hub, of_new = rewritten(texts[hub] + sides, hub, new), rewritten(texts[new], new, hub)
    at_first = [mt(one, new, 0.5 / len(of_hub)) for one in of_hub] + [
        mt(one, new, 1 / len(of_new)) for one in of_new
    ]
    return [mt(one, hub, 1 / len(of_hub)) for one in of_hub], at_first


def _testing_the_relative(draft: Draft, kin: str, pairs: list[str], new: str, hub: str) -> list[Entry]:
    comment = f"There is no {new}-{hub} test set. This one only shows how well the model reads {kin}."
    draft.add_held_out(pairs, kin, hub, sections=("test",))
    name = next(iter(draft.sections["test"]))
    draft.add("test", name, draft.sections["test"][name] | {"into": hub}, comment)
    draft.subword_corpora += pairs
    draft.directions.append((kin, hub))
    return [mt(corpus, hub, 0.2 * draft.weight(corpus, pairs)) for corpus in pairs]
