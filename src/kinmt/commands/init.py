"""`kinmt init`"""

from argparse import Namespace

from kinmt.corpus.finding import Found, find_corpora, likeness
from kinmt.errors import KinmtError
from kinmt.recipe.draft_file import write_draft
from kinmt.recipe.drafting import Draft, from_kin, from_parallel_text
from kinmt.recipe.validation import choices

_ROLES = {
    "train": "parallel text",
    "text": "monolingual text",
    "dev": "dev set",
    "test": "test set",
    "words": "word list",
}
_LEAST_LIKENESS = 0.4
_FEWEST_PAIRS = 20


def main(options: Namespace) -> None:
    if not options.folder.is_dir():
        raise KinmtError(f"{options.folder} is not a folder.")
    if not 0 < options.hours < 10_000:
        raise KinmtError("--hours must be above 0, and below 10000.")
    if options.output.exists():
        raise KinmtError(f"{options.output} exists already. Move it, or name another file with --output.")
    found, others = find_corpora(options.folder)
    for corpus in found:
        kind = f"{_ROLES[corpus.role]:17}{'-'.join(corpus.languages):9}"
        print(f"{kind}{corpus.size[0]:>11,} lines  {corpus.name}")
    if others:
        print(f"Not understood: {', '.join(path.name for path in others)}")
    draft = _choose_method([corpus for corpus in found if corpus.size[0]], options)
    print(f"\nMethod: {draft.method}.")
    if unused := [corpus for corpus in found if corpus not in draft.used]:
        print(f"It does not use {', '.join(corpus.name for corpus in unused)}.")

    from kinmt.commands.sizing import fit  # Late, since it loads torch.

    draft.settings["data"] = str(options.folder)
    seconds = fit(draft, 3600 * options.hours)
    write_draft(draft, options.output)
    print(f"\nWrote {options.output}, for about {seconds / 60:.0f} minutes on this machine. Next:\n")
    print(f"    kinmt run {options.output}")


def _choose_method(found: list[Found], options: Namespace) -> Draft:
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
    if not alone:
        return from_parallel_text(found)
    if len(alone) > 1 and not options.language:
        raise KinmtError(f"{' and '.join(alone)} have no parallel text. Choose one with --language.")
    new = options.language or alone[0]
    training = [corpus for corpus in found if corpus.role in ("train", "text")]
    closeness, kin = (
        (1, options.kin) if options.kin else max((likeness(training, new, other), other) for other in paired)
    )
    if closeness < _LEAST_LIKENESS:
        raise KinmtError(
            f"{new} has no parallel text, and is not spelt like any language that has. "
            "Move its text away, or name its relative with --kin. For another script, add `text.replace`."
        )
    partners = [corpus for corpus in parallel if kin in corpus.languages]
    (hub,) = set(max(partners, key=lambda corpus: corpus.size).languages) - {kin}
    return from_kin(found, new, kin, hub)
