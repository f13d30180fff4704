"""`kinmt init`"""

from argparse import Namespace

from kinmt.corpus.finding import find_corpora
from kinmt.drafting.choosing import choose_method
from kinmt.drafting.pretrained import start_from
from kinmt.drafting.writing import write_draft
from kinmt.errors import KinmtError

_ROLES = {
    "train": "parallel text",
    "text": "monolingual text",
    "dev": "dev set",
    "test": "test set",
    "words": "word list",
}


def main(options: Namespace) -> None:
    if not options.folder.is_dir():
        raise KinmtError(f"{options.folder} is not a folder.")
    if not 0 < options.hours < 10_000:
        raise KinmtError("--hours must be above 0, and below 10000.")
    if options.output.exists():
        raise KinmtError(f"{options.output} exists already. Move it, or name another file with --output.")
    found, others = find_corpora(options.folder)
    for corpus in found:
        kind = f"{_ROLES[corpus.role]:17}{'-'.join(corpus.languages):9} "
        print(f"{kind}{corpus.size[0]:>11,} lines  {corpus.name}")
    if others:
        print(f"Not understood: {', '.join(path.name for path in others)}")
    draft = choose_method([corpus for corpus in found if corpus.size[0]], options)
    if options.pretrained:
        start_from(draft, options.pretrained, dict(pair.partition("=")[::2] for pair in options.like))
    print(f"\nMethod: {draft.method}.")
    for note in draft.notes:
        print(note)
    if unused := [corpus for corpus in found if corpus not in draft.used]:
        print(f"It does not use {', '.join(corpus.name for corpus in unused)}.")

    from kinmt.drafting.sizing import fit  # Late, since it loads torch.

    draft.settings["data"] = str(options.folder)
    seconds = fit(draft, 3600 * options.hours)
    write_draft(draft, options.output)
    print(f"\nWrote {options.output}, for about {seconds / 60:.0f} minutes on this machine. Next:\n")
    print(f"    kinmt run {options.output}")
