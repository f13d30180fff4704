"""Finding the pairs that have joined a recipe's folder, and writing them into the recipe."""

import re
from collections.abc import Iterator
from pathlib import Path

from kinmt.corpus import catalogues
from kinmt.corpus.finding import Found, find_corpora, pair_in
from kinmt.corpus.tags import parse_tag
from kinmt.drafting.writing import flow
from kinmt.errors import KinmtError, naming
from kinmt.files import atomic
from kinmt.model.directions import Direction
from kinmt.recipe.load import load_recipes
from kinmt.recipe.schema import Recipe

_HELD_OUT_SHARE, _HELD_OUT_LINES = 0.1, (20, 500)
_UPDATE_KEY = re.compile(r"^update:.*\n(?:[ \t].*\n)*", re.MULTILINE)


def new_pairs(folder: Path, recipe: Recipe, directions: list[Direction]) -> list[Found]:
    """Those in a direction of the model that the recipe does not read yet, the largest first."""
    texts = [text for name, text in recipe.corpora.items() if name not in recipe.added]
    sides = [
        side
        for text in (*texts, *recipe.dev.values(), *recipe.test.values())
        for side in (*(text.files or {}).values(), text.file or ())
    ]
    read = {(folder / Path(file.path).expanduser()).resolve() for side in sides for file in side if file.path}
    found, others = find_corpora(folder)
    found += [corpus for path in others for corpus in _catalogue(path, directions)]
    new = [
        corpus
        for corpus in found
        if corpus.role in ("train", "words")
        and set(corpus.languages) in map(set, directions)
        and read.isdisjoint(path.resolve() for path in corpus.paths)
        and corpus.size[0]
    ]
    return sorted(new, key=lambda corpus: -corpus.size[0])


def _catalogue(path: Path, directions: list[Direction]) -> Iterator[Found]:
    if not (kind := catalogues.ENDINGS.get(path.suffix.lower())) or path.suffix == ".pot":
        return
    with naming(path):
        named = pair_in(path.stem) or catalogues.catalogue_languages(path.read_bytes(), kind)
    fitting = [
        way
        for way in dict.fromkeys([*directions, *(way[::-1] for way in directions)])
        if all(
            not name or parse_tag(name).fit(parse_tag(side)) for name, side in zip(named, way, strict=True)
        )
    ]
    if fitting[1:]:
        raise KinmtError(
            f"{path} does not say which two languages it has. "
            f"Put them in its name, source first: {path.stem}.{'-'.join(fitting[0])}{path.suffix}"
        )
    yield from (Found(path.stem, "train", way, (path,)) for way in fitting)


def write_update(file: Path, recipe: Recipe, found: list[Found]) -> None:
    """In the place of the recipe's `update`, or at its end. All else stays as it is written."""
    lines = ["update: # `kinmt update` writes this.", "  corpora:"]
    for number, corpus in enumerate(found, 1):
        names = [path.name for path in corpus.paths]
        files = dict(zip(corpus.languages, names, strict=False))
        entry = {"files": files} if names[1:] else {"file": names[0], "languages": list(corpus.languages)}
        lines.append(f"    added-{number}: {flow(entry)}")
    held_out = min(int(_HELD_OUT_SHARE * found[0].size[0]), _HELD_OUT_LINES[1])
    lines += [f"  held_out: {held_out}"] * (held_out >= _HELD_OUT_LINES[0])
    lines += [f"  updates: {recipe.update.updates}"] if recipe.update else []
    old = file.read_bytes().decode()
    end = "\r\n" if "\r\n" in old else "\n"
    kept = _UPDATE_KEY.sub("", old.rstrip() + end).rstrip()
    with atomic(file.resolve()) as partial:
        partial.write_bytes(end.join([kept, "", *lines, ""]).encode())
        partial.chmod(file.stat().st_mode)
        try:
            load_recipes(partial)
        except KinmtError as error:
            cause = str(error).replace(str(partial), str(file))
            raise KinmtError("\n".join([cause, "Then, or by hand, add this:", *lines])) from None
