"""A pretrained model as a kinmt model folder, with the same function and the same tokens."""

import json
import pickle
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from kinmt.corpus.tags import parse_tag
from kinmt.errors import KinmtError
from kinmt.model.directions import Directions
from kinmt.model.folder import save_model
from kinmt.model.settings import MAX_POSITIONS, MAX_SUBWORDS, Shape
from kinmt.model.transformer import SOURCE, TARGET, Transformer
from kinmt.pretrained.description import Description, own_code
from kinmt.pretrained.repository import Repository
from kinmt.text.conventions import Conventions, save_conventions
from kinmt.text.pieces import SPACE_MARK, Pieces
from kinmt.text.settings import TextFormat, TokenizerSettings
from kinmt.text.tokenizer import Tokenizer
from kinmt.text.vocabulary import END, Vocabulary

_SPECIAL_TOKENS = ("<s>", "</s>", "<pad>", "<unk>", "<mask>")
_SUBLAYERS = {"attention": "self_attn", "cross_attention": "encoder_attn", "feed_forward": "final"}
_MATRICES = {"query_key": "qk", "query": "q", "key": "k", "value": "v", "output": ["out"]}
# fairseq counts positions from after its padding's id.
_FIRST_FAIRSEQ_POSITION = 2


def import_model(
    out: Path,
    repository: Repository,
    shape: Shape,
    languages: dict[str, str],
    replace: dict[str, dict[str, str]],
) -> None:
    """`languages` are the recipe's, each with the one that the model takes it for."""
    about = Description(repository)
    sources, targets = (
        {language: code for language, like in languages.items() if (code := own_code(like, codes))}
        for codes in (about.sources, about.targets)
    )
    ids, splitters = _tokeniser(about)
    special = {"", *_SPECIAL_TOKENS, *about.language_tokens.values()}
    pieces = sorted(ids.keys() - special, key=ids.__getitem__)
    vocabulary = Vocabulary([piece.replace(SPACE_MARK, " ") for piece in pieces])
    second = sorted(targets.keys() - sources.keys() or targets) if about.is_marian else []
    Pieces(vocabulary, splitters, second).save(out)
    TextFormat("pieces", TokenizerSettings("none"), replace=replace).save(out)
    save_conventions(out, {language: _conventions(like) for language, like in languages.items()})

    model = Transformer(shape, len(vocabulary), sorted(languages))
    try:
        _fill(model, about, _weights(repository), ids, pieces, targets)
    except (KeyError, IndexError, RuntimeError, EOFError, SafetensorError, pickle.UnpicklingError) as error:
        raise KinmtError(
            f"The weights of {repository.name} are damaged, hold code, or do not fit its config.json "
            f"({str(error).partition('. ')[0][:100]}). Copy them again."
        ) from None
    model.language_units[:] = True
    model.directions = Directions({}).adding(
        [((source, target), MAX_SUBWORDS) for source in sources for target in targets if source != target]
    )
    save_model(out, model, out)


def _conventions(language: str) -> Conventions:
    """No corpus is at hand, but Moses knows the abbreviations of many languages."""
    moses = Tokenizer(TokenizerSettings("moses"), parse_tag(language).language)
    return Conventions(abbreviations=sorted({word.lower() for word in moses.abbreviations}))


def _tokeniser(about: Description) -> tuple[dict[str, int], list[bytes]]:
    """Each token's id, and the models that split words: Marian has one for each side."""
    repository = about.repository
    if about.is_marian:
        files = ("source.spm", "target.spm")
        return repository.json("vocab.json"), [repository.file(name).read_bytes() for name in files]
    if repository.find("vocab.json"):
        ids = repository.json("vocab.json")
        ids |= {token: index for index, token in enumerate(about.language_tokens.values(), len(ids))}
        return ids, [repository.file("sentencepiece.bpe.model").read_bytes()]
    whole = repository.json("tokenizer.json")
    ids = whole["model"]["vocab"] | {token["content"]: token["id"] for token in whole["added_tokens"]}
    # Without its special tokens, which a user's text could otherwise spell.
    return ids, [json.dumps(whole | {"added_tokens": [], "post_processor": None}).encode()]


def _weights(repository: Repository) -> dict[str, Tensor]:
    for name in ("model.safetensors", "pytorch_model.bin"):
        if repository.find(name):
            files = [name]
        elif repository.find(f"{name}.index.json"):
            files = sorted(set(repository.json(f"{name}.index.json")["weight_map"].values()))
        else:
            continue
        parts = (
            load_file(path) if name.endswith("safetensors") else torch.load(path, "cpu", weights_only=True)
            for path in (repository.file(Path(file).name) for file in files)
        )
        return {key.removeprefix("model."): tensor for part in parts for key, tensor in part.items()}
    raise KinmtError(f"{repository.name} has no model.safetensors and no pytorch_model.bin. Name another.")


@torch.no_grad()
def _fill(
    model: Transformer,
    about: Description,
    theirs: dict[str, Tensor],
    ids: dict[str, int],
    pieces: list[str],
    targets: dict[str, str],
) -> None:
    tables = ("shared.weight", "encoder.embed_tokens.weight", "decoder.embed_tokens.weight", "lm_head.weight")
    table = theirs[next(filter(theirs.__contains__, tables), tables[0])].float()
    rows = [ids[piece] for piece in ("<pad>", "</s>", "<unk>", "<unk>", *pieces)]
    model.embedding.copy_(table[rows])
    if "final_logits_bias" in theirs:
        model.output_bias.copy_(theirs["final_logits_bias"][0, rows])
    for name, weight in model.named_parameters():
        if name.startswith(("encoder", "decoder")):
            weight.copy_(torch.cat([theirs[part] for part in _their_names(name)]).view_as(weight))

    # Where they read another token than our opening marker, the difference is added to it.
    width, marker = model.shape.width, model.embedding[END]
    model.position_embedding.copy_(_sinusoids(width, about.is_marian) / width**0.5)
    model.position_embedding[TARGET, 0] += table[about.config["decoder_start_token_id"]] - marker
    for language, code in targets.items() if about.language_tokens else ():
        token = table[ids[about.language_tokens[code]]]
        model.language_embedding[model.languages.index(language), [SOURCE, TARGET]] = token - marker


def _their_names(ours: str) -> list[str]:
    """Of the weights that are stacked in one of ours."""
    if "_norm." in ours:
        return [ours.replace("_norm.", ".layer_norm.")]
    stack, layer, sublayer, name = ours.split(".")
    start, kind = f"{stack}.layers.{layer}", "bias" if name.endswith(("_bias", "shift")) else "weight"
    if name in ("gain", "shift"):
        return [f"{start}.{_SUBLAYERS[sublayer]}_layer_norm.{kind}"]
    if sublayer == "feed_forward":
        return [f"{start}.fc{1 + name.startswith('output')}.{kind}"]
    return [
        f"{start}.{_SUBLAYERS[sublayer]}.{part}_proj.{kind}" for part in _MATRICES[name.removesuffix("_bias")]
    ]


def _sinusoids(width: int, is_marian: bool) -> Tensor:
    half, first = width // 2, 0 if is_marian else _FIRST_FAIRSEQ_POSITION
    frequencies = 10_000 ** -(torch.arange(half).double() / (half if is_marian else half - 1))
    angles = torch.outer(torch.arange(first, first + MAX_POSITIONS), frequencies)
    return torch.cat([angles.sin(), angles.cos()], 1)
