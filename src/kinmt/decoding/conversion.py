"""A model as the files of a CTranslate2 model, for one target language.

CTranslate2's own `specs` would import torch, which takes longer than all else that starts a translator.
Its decoder has no language embedding, so the target's is added to its positions.
"""

import json
import struct
from itertools import chain, product

import numpy as np

from kinmt.model.config import TABLES, opening
from kinmt.model.settings import MAX_POSITIONS, Shape
from kinmt.model.stored import StoredModel
from kinmt.text.vocabulary import END, PAD, RESERVED, UNKNOWN, allowed_subwords

Variables = dict[str, np.ndarray | np.generic]

MAP_FILE = "vmap.txt"
# As in CTranslate2's model_spec.py. Its later releases read earlier versions and revisions.
_BINARY_VERSION, _SPECIFICATION, _REVISION = 6, "TransformerSpec", 7
_TYPES, _ACTIVATIONS = ("float32", "int8", "int16", "int32"), {"relu": 0, "swish": 2, "gelu": 3}
# CPUs without VNNI add pairs of 8-bit products in 16 bits, which CTranslate2's own range of 127 overflows.
_LARGEST_INTEGER = 64
# Each sublayer's name there, and our matrices that make up each of its own.
_SUBLAYERS = {
    "attention": ("self_attention", ("query_key", "value"), ("output",)),
    "cross_attention": ("attention", ("query",), ("key", "value"), ("output",)),
    "feed_forward": ("ffn", ("expand",), ("output",)),
}


def converted(model: StoredModel, language: str, int8: bool) -> dict[str, bytes]:
    folder, config, vocabulary, weights = model
    shape, target = config.shape, config.languages.index(language)
    with opening(folder):
        variables = _inputs_and_output(shape, weights, target)
        variables |= _stack("encoder", shape, weights) | _stack("decoder", shape, weights)
        allowed = allowed_subwords(weights["language_units"][target], vocabulary.has_markers)
    tokens = list(map(str, range(len(vocabulary))))
    settings = dict.fromkeys(("bos_token", "eos_token", "decoder_start_token"), str(END))
    added = {"add_source_bos": False, "add_source_eos": False}
    described = {
        "config": settings | added | {"unk_token": str(UNKNOWN), "layer_norm_epsilon": 1e-5},
        "source_1_vocabulary": tokens,
        "source_2_vocabulary": [*config.languages, str(UNKNOWN)],
        "target_vocabulary": tokens,
    }
    # Output is held to the language's tokens and those of the source, as in our own search.
    own = " ".join(map(str, np.flatnonzero(allowed).tolist()))
    copied = [f"{token}\t{token}\n" for token in np.flatnonzero(~allowed).tolist() if token >= RESERVED]
    return {
        "model.bin": _serialized(_quantized(variables) if int8 else variables),
        MAP_FILE: (f"\t{own}\n" + "".join(copied)).encode(),
        **{f"{name}.json": json.dumps(content).encode() for name, content in described.items()},
    }


def _inputs_and_output(shape: Shape, weights: dict[str, np.ndarray], target: int) -> Variables:
    """As `Transformer.input_context`, with the source's language as a second feature of each token."""
    scale, embeddings = np.float32(shape.width**0.5), weights["language_embedding"]
    if shape.positions == "learned":
        positions = scale * weights["position_embedding"]
    else:
        angles = np.outer(np.arange(MAX_POSITIONS), 10_000 ** -(np.arange(0, shape.width, 2) / shape.width))
        positions = np.stack([np.hstack([np.sin(angles), np.cos(angles)])] * 2).astype(np.float32)
    sources = np.zeros((len(embeddings) + 1, shape.width), np.float32)
    source_table, target_table, output_table = (weights[name] for name in TABLES[shape.tie])
    if shape.language == "embedding":
        sources[:-1] = embeddings[:, 0] / scale
        positions[1] += embeddings[target, 1]
    elif shape.language == "token":
        positions[0, 0] += scale * embeddings[target, 0]
    else:
        sources[:-1] = embeddings[:, 0]
        # The decoder is made to read padding there, since an end marker would end its search.
        positions[1, 1] += scale * (embeddings[target, 1] + target_table[END] - target_table[PAD])
    language_bias = weights["language_bias"][target] if "language_bias" in weights else 0
    return {
        "encoder/embeddings_0/weight": source_table,
        "encoder/embeddings_1/weight": sources,
        "encoder/embeddings_merge": np.int8(1),  # They are added.
        "encoder/position_encodings/encodings": positions[0],
        "decoder/embeddings/weight": target_table,
        "decoder/position_encodings/encodings": positions[1],
        "decoder/projection/weight": output_table,
        "decoder/projection/bias": weights["output_bias"] + language_bias,
    }


def _stack(stack: str, shape: Shape, weights: dict[str, np.ndarray]) -> Variables:
    names = [name for name in _SUBLAYERS if stack == "decoder" or name != "cross_attention"]
    variables: Variables = {
        "num_heads": np.int16(shape.heads),
        "pre_norm": np.int8(shape.norm == "pre"),
        "activation": np.int8(_ACTIVATIONS[shape.activation]),
    }
    # CTranslate2 drops the input's positions if the first layer is rotary, so a tiny idle layer goes first.
    is_rotary = shape.positions == "rotary"
    for name in names if is_rotary else ():
        variables |= _under(f"layer_0/{_SUBLAYERS[name][0]}", _idle_sublayer(shape, name))
    for layer, name in product(range(getattr(shape, f"{stack}_layers")), names):
        sublayer = _sublayer(shape, name, weights, f"{stack}.{layer}.{name}")
        variables |= _under(f"layer_{layer + is_rotary}/{_SUBLAYERS[name][0]}", sublayer)
    if not shape.has_stack_norms:
        return _under(stack, variables)
    # A post-norm stack's own norm is at its start, which is the end of an idle layer.
    first_norm = "layer_0/ffn/layer_norm" if is_rotary else "layernorm_embedding"
    norm: Variables = {"gamma": weights[f"{stack}_norm.weight"], "beta": weights[f"{stack}_norm.bias"]}
    variables |= _under("layer_norm" if shape.norm == "pre" else first_norm, norm)
    return _under(stack, variables)


def _sublayer(shape: Shape, name: str, weights: dict[str, np.ndarray], ours: str) -> Variables:
    """`ours` starts the names of its weights."""
    variables = _plain_norm(shape)
    if shape.biases:
        variables = {"layer_norm/gamma": weights[f"{ours}.gain"], "layer_norm/beta": weights[f"{ours}.shift"]}
    for index, group in enumerate(_SUBLAYERS[name][1:]):
        variables[f"linear_{index}/weight"] = np.concatenate([weights[f"{ours}.{one}"] for one in group])
        if shape.biases:
            variables[f"linear_{index}/bias"] = np.concatenate(
                [weights[f"{ours}.{one}_bias"] for one in group]
            )
    if shape.positions == "rotary" and name == "attention":
        variables |= {"rotary_dim": np.int32(0), "rotary_interleave": np.int8(0)}
    return variables


def _idle_sublayer(shape: Shape, name: str) -> Variables:
    """Zeros, with heads that are one number wide."""
    variables = _plain_norm(shape) | {"head_dim": np.int32(1)}
    for index, group in enumerate(_SUBLAYERS[name][1:]):
        outputs = shape.heads * (len(group) + ("query_key" in group))
        size = (shape.width, shape.heads) if "output" in group else (outputs, shape.width)
        variables[f"linear_{index}/weight"] = np.zeros(size, np.float32)
    return variables


def _plain_norm(shape: Shape) -> Variables:
    return {
        "layer_norm/gamma": np.ones(shape.width, np.float32),
        "layer_norm/beta": np.zeros(shape.width, np.float32),
    }


def _under(scope: str, variables: Variables) -> Variables:
    return {f"{scope}/{name}": value for name, value in variables.items()}


def _quantized(variables: Variables) -> Variables:
    """Each row of a matrix has its own scale."""
    done: dict[int, tuple[np.ndarray, np.ndarray]] = {}
    quantized = dict(variables)
    for name in (name for name in variables if name.endswith("/weight")):
        if id(matrix := variables[name]) not in done:
            scale = _LARGEST_INTEGER / np.maximum(matrix.max(1), -matrix.min(1)).clip(1e-9)
            scaled = matrix * scale[:, None]
            done[id(matrix)] = np.rint(scaled, out=scaled).astype(np.int8), scale
        quantized[name], quantized[f"{name}_scale"] = done[id(matrix)]
    return quantized


def _serialized(variables: Variables) -> bytes:
    """A table that is used twice is stored once, and named again as an alias."""

    def text(string: str) -> bytes:
        return struct.pack(f"<H{len(string)}sx", len(string) + 1, string.encode())

    firsts = {id(value): name for name, value in reversed(variables.items())}
    aliases = {
        name: firsts[id(value)]
        for name, value in variables.items()
        if name.endswith("/weight") and firsts[id(value)] != name
    }
    # CTranslate2 gives an alias its scales by itself.
    stored = {name: value for name, value in variables.items() if name.removesuffix("_scale") not in aliases}
    parts = [
        struct.pack("<I", _BINARY_VERSION),
        text(_SPECIFICATION),
        struct.pack("<II", _REVISION, len(stored)),
    ]
    for name, value in stored.items():
        header = (value.ndim, *value.shape, _TYPES.index(value.dtype.name), value.nbytes)
        parts += [text(name), struct.pack(f"<B{value.ndim}IBI", *header), value.tobytes()]
    return b"".join([*parts, struct.pack("<I", len(aliases)), *map(text, chain(*aliases.items()))])
