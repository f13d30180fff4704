"""`kinmt update`"""

from argparse import Namespace
from itertools import product
from pathlib import Path

from kinmt.commands import run
from kinmt.commands.plan import overrides_of
from kinmt.drafting.updating import new_pairs, write_update
from kinmt.errors import KinmtError
from kinmt.model.config import ModelConfig
from kinmt.recipe.load import load_recipes
from kinmt.recipe.schema import BEST_MODEL, MAIN_VARIANT


def main(options: Namespace) -> None:
    if not (file := Path(options.recipe)).is_file():
        raise KinmtError(
            f"`update` writes into the recipe. Copy {run.find_recipe(options.recipe)}, and name that."
        )
    recipe = load_recipes(file, overrides_of(options))[MAIN_VARIANT]
    folder, model = Path(recipe.data).expanduser(), Path(recipe.results).expanduser() / "models" / BEST_MODEL
    if not model.exists():
        raise KinmtError(f"There is no {model} to update. Run the recipe first.")
    config = ModelConfig.load(model)
    directions = list(filter(config.directions.translates, product(config.languages, config.languages)))
    if not (found := new_pairs(folder, recipe, directions)):
        source, target = next(iter(directions), ("xx", "yy"))
        raise KinmtError(
            f"{folder} has no new pairs in the model's languages. Add new.{source}-{target}.tsv, or a TMX, "
            "PO or XLIFF file. Entries that are fuzzy or need review do not count."
        )
    for corpus in found:
        print(f"{corpus.size[0]:>9,} new pairs in {corpus.name}", flush=True)
    write_update(file, recipe, found)
    options.snakemake_options = ["--config", *options.config] * bool(options.config)
    run.main(options)
