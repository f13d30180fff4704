"""A draft that starts from a pretrained model, and ends by teaching a small one."""

from pathlib import Path

from kinmt.drafting.draft import Draft, mt
from kinmt.errors import KinmtError
from kinmt.pretrained.description import Description
from kinmt.pretrained.repository import HUB_PREFIX, Repository

DISTILLED = "distilled"
_DISTILLING_SHARE = 0.25


def start_from(draft: Draft, model: str, kin: dict[str, str]) -> None:
    """`kin` is the user's choice of a known language for each that the model lacks."""
    is_local = not model.startswith(HUB_PREFIX)
    about = Description(Repository(model, folder=Path(model)) if is_local else Repository.on_hub(model))
    for language in sorted({side for way in draft.directions for side in way}):
        options = [kin[language]] if language in kin else [language, *draft.relatives.get(language, ())]
        if not (like := next(filter(about.knows, options), None)):
            raise KinmtError(
                f"{about.repository.name} has no language {options[0]}. Name the nearest that it has, with "
                f"--like {language}=CODE."
            )
        if like != language:
            draft.settings.setdefault("kin", {})[language] = like
    stages, last = draft.sections["stages"], list(draft.shares)[-1]
    for stage in stages.values():
        # These are for our own small models.
        stage.pop("optimizer", None)
        stage["from"] = stage.pop("from", "pretrained")
    draft.sections["stages"] = {
        "pretrained": {"from": str(Path(model).resolve()) if is_local else model}
    } | stages
    draft.pretrained = about.shape
    draft.method = f"fine-tuning {about.repository.name} by {draft.method}"
    draft.notes.append(f"The licence of {about.repository.name} is {about.license}.")

    taught = [
        draft.add_new(f"{source}-taught", {"translate": {"corpus": corpus, "into": target, "with": last}})
        for source, target in draft.directions
        for corpus in draft.add_text("text", source)
    ]
    if taught:
        draft.method += ", then teaching a small model"
        draft.shares = {name: share * (1 - _DISTILLING_SHARE) for name, share in draft.shares.items()}
        own = {key: value for key, value in stages[last].items() if key != "from"}
        own["train"] = [*own["train"], *map(mt, taught)]
        draft.add_stage(
            DISTILLED, _DISTILLING_SHARE, own, "For a CPU. It learns from the large model's output."
        )
        draft.settings["best"] = last
