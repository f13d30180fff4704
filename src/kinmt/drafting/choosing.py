"""Choosing the method, the new language and its relative from what a folder holds."""

from argparse import Namespace
from collections import Counter
from itertools import permutations

from kinmt.corpus.finding import Found, likenesses
from kinmt.drafting.draft import Draft
from kinmt.drafting.methods import from_kin, from_parallel_text
from kinmt.errors import KinmtError
from kinmt.recipe.validation import choices

_LEAST_LIKENESS = 0.4
# From here on, rewriting gets most words right. Kazakh and Bashkir are at 0.63, and the two Sorbians at 0.83.
_CLOSE_LIKENESS = 0.7
# Of the nearest one's likeness. A further relative only dilutes its text with worse.
_AS_CLOSE = 0.9
_FEWEST_PAIRS = 20
# A relative helps a pair that has under this share of its lines.
_SMALL_SHARE = 1 / 3
# If both sides of a pair are this alike in their likeness to the new language, either could be its relative.
_EQUAL_LIKENESS = 0.75


def choose_method(found: list[Found], options: Namespace) -> Draft:
    found = [corpus for corpus in found if corpus.role != "train" or corpus.size[0] >= _FEWEST_PAIRS]
    parallel = [corpus for corpus in found if corpus.role == "train"]
    if not parallel and (draft := _from_text_alone(found, options)):
        return draft
    if not parallel:
        raise KinmtError(
            f"{options.folder} has no parallel text of {_FEWEST_PAIRS} lines or more, even of a relative. "
            "Name its sides train.xx-yy.xx and train.xx-yy.yy, or one file train.xx-yy.tsv or .tmx."
        )
    paired = sorted({language for corpus in parallel for language in corpus.languages})
    alone = sorted({corpus.languages[0] for corpus in found if corpus.role == "text"} - set(paired))
    if options.language not in (None, *alone):
        raise KinmtError(
            f"--language is for one with only monolingual text. {choices(options.language, alone)}"
        )
    if options.kin not in (None, *paired):
        raise KinmtError(f"--kin is for a language with parallel text. {choices(options.kin, paired)}")
    wanted = [corpus for corpus in found if corpus.role in ("dev", "test")]
    if not alone:
        _require_text_for(wanted, {frozenset(corpus.languages) for corpus in parallel})
        return _from_few_pairs(found, wanted) or from_parallel_text(found)
    tested = [language for language in alone if any(language in corpus.languages for corpus in wanted)]
    new, *others = [options.language] if options.language else tested or alone
    if others:
        raise KinmtError(f"{' and '.join([new, *others])} have no parallel text. Choose one with --language.")
    kin, hub = _kin_and_partner(found, new, options)
    return _with_relatives(found, new, hub, options.kin) or from_kin(found, new, [kin], hub)


def _training(found: list[Found]) -> list[Found]:
    return [corpus for corpus in found if corpus.role in ("train", "text")]


def _with_relatives(
    found: list[Found], new: str, hub: str, named: str | None = None, least: float = _LEAST_LIKENESS
) -> Draft | None:
    """With the nearest relative and all that are about as close, and with the hub if it is close at all."""
    paired = {side for one in found if one.role == "train" and hub in one.languages for side in one.languages}
    has_text = any(one.role == "text" and one.languages == (new,) for one in found)
    likeness = likenesses(_training(found), new, paired - {new, hub} | ({hub} if has_text else set()))
    bar = max([_CLOSE_LIKENESS, *(_AS_CLOSE * own for own in likeness.values())])
    close = [kin for kin in sorted(likeness) if likeness[kin] >= (_CLOSE_LIKENESS if kin == hub else bar)]
    relatives = [named] if named else close
    # Unrelated neighbours share many words, so the hub counts only if it is close.
    distant = [kin for kin in sorted(likeness) if kin != hub and likeness[kin] >= least]
    if not (relatives := relatives or sorted(distant, key=likeness.__getitem__)[-1:]):
        return None
    draft = from_kin(found, new, relatives, hub)
    for kin in relatives:
        draft.notes.append(f"{kin} is {likeness.get(kin, 0):.0%} like {new} in its spelling.")
        if likeness.get(kin, 0) < _CLOSE_LIKENESS:
            draft.notes[-1] += (
                f" That is too distant to help much. Even a few thousand {new}-{hub} pairs would."
            )
    return draft


def _from_few_pairs(found: list[Found], wanted: list[Found]) -> Draft | None:
    """If the one pair that is asked for is small beside a close relative's."""
    lines: Counter[frozenset[str]] = Counter()
    for corpus in found:
        lines[frozenset(corpus.languages)] += corpus.size[0] * (corpus.role == "train")
    if len(asked := {frozenset(corpus.languages) for corpus in wanted}) != 1:
        return None
    (pair,) = asked
    for new, hub in permutations(sorted(pair)):
        beside = sum(count for other, count in lines.items() if hub in other and other != pair)
        has_text = any(one.role == "text" and one.languages == (new,) for one in found)
        is_small = has_text and lines[pair] < _SMALL_SHARE * beside
        if is_small and (draft := _with_relatives(found, new, hub, least=_CLOSE_LIKENESS)):
            return draft
    return None


def _from_text_alone(found: list[Found], options: Namespace) -> Draft | None:
    """Two close languages need no parallel text. The new one has less."""
    sizes: Counter[str] = Counter()
    for corpus in _training(found):
        sizes[corpus.languages[0]] += corpus.size[1]
    if len(sizes) != 2:
        return None
    new, hub = sorted(sizes, key=lambda language: (language != options.language, sizes[language]))
    is_related = likenesses(_training(found), new, [hub])[hub] >= _LEAST_LIKENESS
    return _with_relatives(found, new, hub, hub) if is_related else None


def _require_text_for(wanted: list[Found], trained: set[frozenset[str]]) -> None:
    if wanted and not any(frozenset(corpus.languages) in trained for corpus in wanted):
        raise KinmtError(
            f"{wanted[0].name} is for {' and '.join(wanted[0].languages)}, but no parallel text is. "
            "Add some, or monolingual text of the language that has none, or use one code for each language."
        )


def _kin_and_partner(found: list[Found], new: str, options: Namespace) -> tuple[str, str]:
    """The partner is the language that dev and test sets pair the new one with."""
    pairs = {corpus.languages[::way] for corpus in found if corpus.role == "train" for way in (1, -1)}
    paired = sorted({kin for kin, _ in pairs})
    if options.partner not in (None, *paired):
        raise KinmtError(
            f"--partner is for a language with parallel text. {choices(options.partner, paired)}"
        )
    asked: dict[str, list[Found]] = {"test": [], "dev": []}
    for corpus in found:
        if corpus.role in asked and new in corpus.languages:
            asked[corpus.role].append(corpus)
    sets = asked["test"] or asked["dev"]
    partners = (
        {options.partner} if options.partner else {side for one in sets for side in one.languages} - {new}
    )
    routes = [
        (kin, partner)
        for kin, partner in sorted(pairs)
        if options.kin in (None, kin) and (partner in partners or not partners)
    ]
    if not routes:
        raise KinmtError(
            f"{new} is to be paired with {' or '.join(sorted(partners))}, but there is no parallel text of "
            f"{options.kin or 'a relative'} with that. Add some, or name another language with --partner."
        )
    if not options.kin:
        likeness = likenesses(_training(found), new, {kin for kin, _ in routes})
        kin = max(sorted(likeness), key=likeness.__getitem__)
        if likeness[kin] < _LEAST_LIKENESS:
            raise KinmtError(
                f"{new} has no parallel text, and is not spelt like {' or '.join(sorted(likeness))}. "
                "Move its text away, or name its relative with --kin. For another script, add `text.replace`."
            )
        routes = [
            (other, partner)
            for other, partner in routes
            if other == kin or (partner == kin and likeness[other] > _EQUAL_LIKENESS * likeness[kin])
        ]
    if len(routes) > 1:
        raise KinmtError(
            f"{new} could be paired with {' or '.join(sorted(partner for _, partner in routes))}. "
            "Say which with --partner."
        )
    return routes[0]
