"""Choosing the method, the new language and its relative from what a folder holds."""

from argparse import Namespace

from kinmt.corpus.finding import Found, likenesses
from kinmt.drafting.methods import Draft, from_kin, from_parallel_text
from kinmt.errors import KinmtError
from kinmt.recipe.validation import choices

_LEAST_LIKENESS = 0.4
_FEWEST_PAIRS = 20
# If both sides of a pair are this alike in their likeness to the new language, either could be its relative.
_EQUAL_LIKENESS = 0.75


def choose_method(found: list[Found], options: Namespace) -> Draft:
    found = [corpus for corpus in found if corpus.role != "train" or corpus.size[0] >= _FEWEST_PAIRS]
    parallel = [corpus for corpus in found if corpus.role == "train"]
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
        return from_parallel_text(found)
    tested = [language for language in alone if any(language in corpus.languages for corpus in wanted)]
    new, *others = [options.language] if options.language else tested or alone
    if others:
        raise KinmtError(f"{' and '.join([new, *others])} have no parallel text. Choose one with --language.")
    return from_kin(found, new, *_kin_and_partner(found, new, options))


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
        training = [corpus for corpus in found if corpus.role in ("train", "text")]
        likeness = likenesses(training, new, {kin for kin, _ in routes})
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
