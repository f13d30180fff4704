"""The model folder: weights, a config, and a copy of the subwords folder. Nothing in it is code."""

from dataclasses import asdict
from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor

from kinmt.errors import KinmtError
from kinmt.files import read_json, write_json
from kinmt.model.device import Precision, best_device, compute_dtype
from kinmt.model.settings import Shape
from kinmt.model.transformer import Transformer
from kinmt.text.subwords import SUBWORD_FILES, copy_subwords
from kinmt.text.vocabulary import Vocabulary

FORMAT_VERSION = 1
CONFIG_FILE = "config.json"
WEIGHTS_FILE = "model.safetensors"


def save_model(
    folder: Path, model: Transformer, subwords: Path, weights: dict[str, Tensor] | None = None
) -> None:
    """`weights` replace the model's own, which training holds in lower precision."""
    tensors = model.state_dict() | (weights or {})
    # Not `save_file`, which makes the file unreadable to the rest of the user's group.
    (folder / WEIGHTS_FILE).write_bytes(
        save({name: tensor.cpu().clone() for name, tensor in tensors.items()})
    )
    config = {"format_version": FORMAT_VERSION, "shape": asdict(model.shape), "languages": model.languages}
    write_json(folder / CONFIG_FILE, config)
    copy_subwords(subwords, folder)


def load_model(folder: Path) -> Transformer:
    """In fp32, on the CPU. A missing or surplus weight is an error."""
    for name in (CONFIG_FILE, WEIGHTS_FILE, *SUBWORD_FILES):
        if not (folder / name).is_file():
            raise KinmtError(
                f"{folder} is not a whole model folder: {name} is missing. "
                "Give a folder such as results/models/best, and copy one with `cp -rL`."
            )
    try:
        config = read_json(folder / CONFIG_FILE)
        version = config["format_version"]
        if version <= FORMAT_VERSION:
            model = Transformer(Shape(**config["shape"]), len(Vocabulary.load(folder)), config["languages"])
            model.load_state_dict(load_file(folder / WEIGHTS_FILE))
            return model
    except (KeyError, TypeError, ValueError, RuntimeError, SafetensorError) as error:
        cause = " ".join(str(error).split())
        raise KinmtError(f"{folder} is damaged or not a kinmt model ({cause}). Copy it again.") from None
    raise KinmtError(f"{folder} has format {version}, newer than this kinmt reads. Upgrade kinmt.")


def load_for_decoding(folder: Path, precision: Precision = "auto") -> Transformer:
    """On the best device, with each matrix stored by columns: products with few rows run twice as fast."""
    device = best_device()
    model = load_model(folder).to(device, compute_dtype(device, precision))
    for matrix in model.layer_matrices().values():
        matrix.data = matrix.data.T.contiguous().T
    return model
