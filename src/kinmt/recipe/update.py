"""A recipe's `update` as the corpora, the test set and the stage that it stands for."""

from typing import Any

from kinmt.errors import KinmtError
from kinmt.recipe.schema import UPDATE_STAGE, UPDATE_TEST_SET, Recipe, Stage

# Of the batches. The others replay the old text, so that the model forgets little.
_NEW_SHARE = 0.25
_INHERITED = ("batch_tokens", "subword_dropout", "dropout", "max_units", "precision")


def add_update(data: dict[str, Any], recipe: Recipe) -> None:
    """`recipe` is what `data` says so far."""
    if not (update := recipe.update):
        return
    ours = {"corpora": update.corpora, "stages": [UPDATE_STAGE], "test": [UPDATE_TEST_SET]}
    for section, names in ours.items():
        for name in set(names) & set(data.get(section, ())):
            raise KinmtError(f"{section}.{name}: `update` needs that name. Give this one another.")
    best = recipe.best or list(recipe.stages)[-1]
    trained = _last_trained(best, recipe)
    tasks = list(zip(data["stages"][trained]["train"], recipe.stages[trained].train, strict=True))
    replayed = [pair for pair in tasks if pair[1].objective == "mt"] or tasks
    old_weight = sum(
        (task.weight if isinstance(task.weight, int | float) else 1) * (1 if task.into else 2)
        for _, task in replayed
    )
    new = [
        {"objective": "mt", "corpus": name, "into": side}
        for name, corpus in update.corpora.items()
        for side in corpus.languages
        if any(task.into in (None, side) for _, task in replayed)
    ]
    weight = {"weight": old_weight * _NEW_SHARE / (1 - _NEW_SHARE) / max(1, len(new))}
    stage: dict[str, Any] = {
        key: value for key, value in data["stages"][trained].items() if key in _INHERITED
    } | {
        "from": best,
        "train": [written for written, _ in replayed] + [task | weight for task in new],
        "sampling_temperature": None,
        # The old dev sets would choose the old weights.
        "validate": {"dev": [], "into": None, "round_trip": None, "keep": 0},
        "stop": {"updates": update.updates},
    }
    data["corpora"] |= data["update"]["corpora"]
    if update.held_out:
        sample = {"corpus": next(iter(update.corpora)), "lines": update.held_out}
        data.setdefault("test", {})[UPDATE_TEST_SET] = {"sample": sample}
    if (tests := recipe.stages[best].test) is not None:
        stage["test"] = data["stages"][best]["test"] = [*tests, *[UPDATE_TEST_SET] * bool(update.held_out)]
    data["stages"][UPDATE_STAGE], data["best"] = stage, UPDATE_STAGE


def _last_trained(name: str, recipe: Recipe) -> str:
    for _ in recipe.stages:
        stage: Stage | None = recipe.stages.get(name)
        if stage and stage.train:
            return name
        name = (stage and (stage.parent or next(iter(stage.members), ""))) or ""
    raise KinmtError("update: the best stage comes from none that trains, so there is no text to replay.")
