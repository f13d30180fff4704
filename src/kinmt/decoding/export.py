"""Writing a model as CTranslate2 models, one for each target language.

CTranslate2's decoder has no language embedding, so each copy has its own added to its positions.
"""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor

from kinmt.decoding.exported import import_ctranslate2, target_folder
from kinmt.errors import KinmtError
from kinmt.files import atomic
from kinmt.model.config import CARD_FILE, ModelConfig, require_languages
from kinmt.model.folder import load_model
from kinmt.model.layers import DecoderLayer, EncoderLayer, Sublayer
from kinmt.model.transformer import SOURCE, TARGET, Transformer
from kinmt.text.subwords import copy_subwords
from kinmt.text.vocabulary import END, RESERVED, UNKNOWN

# CPUs without VNNI add pairs of 8-bit products in 16 bits, which CTranslate2's own range of 127 overflows.
_LARGEST_INTEGER = 64


@torch.no_grad()
def export(folder: Path, out: Path, targets: Sequence[str] = (), int8: bool = False) -> None:
    import_ctranslate2()
    model = load_model(folder)
    require_languages(targets, model.languages)
    if out.exists():
        raise KinmtError(f"{out} exists already. Remove it, or choose another --output.")
    with atomic(out) as partial:
        for language in dict.fromkeys(targets or model.languages):
            target_folder(partial, language).mkdir(parents=True)
            _export_into(target_folder(partial, language), model, language, int8)
        ModelConfig(model.shape, model.languages, export="ctranslate2", directions=model.directions).save(
            partial
        )
        copy_subwords(folder, partial)
        if (folder / CARD_FILE).exists():
            shutil.copyfile(folder / CARD_FILE, partial / CARD_FILE)


def _export_into(out: Path, model: Transformer, language: str, int8: bool) -> None:
    from ctranslate2 import specs

    shape, tokens = model.shape, list(map(str, range(len(model.output_bias))))
    # CTranslate2 drops the input's positions if the first layer is rotary, so an idle plain layer goes first.
    idle = int(shape.positions == "rotary")
    design = {
        "num_heads": shape.heads,
        "pre_norm": shape.norm == "pre",
        "layernorm_embedding": shape.norm == "post",
        "activation": specs.Activation.RELU if shape.activation == "relu" else specs.Activation.GELU,
    }
    encoder = specs.TransformerEncoderSpec(
        idle + shape.encoder_layers,
        num_source_embeddings=2,
        embeddings_merge=specs.EmbeddingsMerge.ADD,
        **design,
    )
    decoder = specs.TransformerDecoderSpec(idle + shape.decoder_layers, **design)

    positions = [
        model.input_context((language, language), side, slice(None))[:, 0] for side in (SOURCE, TARGET)
    ]
    languages = model.language_embedding[:, SOURCE] * (shape.language == "embedding")
    encoder.position_encodings.encodings = _array(
        positions[SOURCE] - languages[model.languages.index(language)]
    )
    decoder.position_encodings.encodings = _array(positions[TARGET])
    encoder.embeddings[0].weight = _array(model.input_table(SOURCE))
    encoder.embeddings[1].weight = _array(torch.cat([languages, 0 * languages[:1]]) / shape.width**0.5)
    decoder.embeddings.weight = _array(model.input_table(TARGET))
    decoder.projection.weight, decoder.projection.bias = _array(model.output_table), _array(model.output_bias)
    stacks = ((encoder, model.encoder, model.encoder_norm), (decoder, model.decoder, model.decoder_norm))
    for stack, layers, norm in stacks:
        norm_spec = stack.layer_norm if shape.norm == "pre" else stack.layernorm_embedding
        norm_spec.gamma, norm_spec.beta = _array(norm.weight), _array(norm.bias)
        for index, spec in enumerate(stack.layer):
            layer = cast(EncoderLayer | DecoderLayer, layers[max(0, index - idle)])
            if idle and index:
                spec.self_attention = specs.attention_spec.MultiHeadAttentionSpec(
                    self_attention=True, rotary_dim=0, rotary_interleave=False
                )
            _copy_layer(spec, layer, index < idle)

    if int8:
        _quantize(
            [*encoder.embeddings, decoder.embeddings, decoder.projection], [*encoder.layer, *decoder.layer]
        )

    spec = specs.TransformerSpec(encoder, decoder)
    spec.config.unk_token = str(UNKNOWN)
    spec.config.bos_token = spec.config.eos_token = spec.config.decoder_start_token = str(END)
    spec.config.layer_norm_epsilon = model.encoder_norm.eps
    spec.register_source_vocabulary(tokens)
    spec.register_source_vocabulary([*model.languages, str(UNKNOWN)])
    spec.register_target_vocabulary(tokens)
    spec.validate()
    spec.optimize()
    spec.save(str(out))
    # Output is held to the language's tokens and those of the source, as in our own search.
    allowed = model.subwords_of(language).tolist()
    own = " ".join(token for token, is_own in zip(tokens, allowed, strict=True) if is_own)
    copied = [f"{subword}\t{subword}\n" for subword in range(RESERVED, len(tokens)) if not allowed[subword]]
    (out / "vmap.txt").write_text(f"\t{own}\n" + "".join(copied), encoding="utf-8")


def _copy_layer(spec: Any, layer: EncoderLayer | DecoderLayer, idle: bool) -> None:
    def copy(sublayer_spec: Any, sublayer: Sublayer, linears: list[Any], *groups: tuple[str, ...]) -> None:
        weights = dict(sublayer.named_parameters())
        width = len(weights["output"])
        sublayer_spec.layer_norm.gamma = _array(weights.get("gain", torch.ones(width)))
        sublayer_spec.layer_norm.beta = _array(weights.get("shift", torch.zeros(width)))
        for linear, names in zip(linears, groups, strict=True):
            linear.weight = _array(torch.cat([weights[name] for name in names]) * (not idle))
            if "gain" in weights and not idle:
                linear.bias = _array(torch.cat([weights[f"{name}_bias"] for name in names]))

    copy(
        spec.self_attention, layer.attention, spec.self_attention.linear, ("query_key", "value"), ("output",)
    )
    if isinstance(layer, DecoderLayer):
        copy(
            spec.attention,
            layer.cross_attention,
            spec.attention.linear,
            ("query",),
            ("key", "value"),
            ("output",),
        )
    copy(spec.ffn, layer.feed_forward, [spec.ffn.linear_0, spec.ffn.linear_1], ("expand",), ("output",))
    if idle:
        spec.ffn.linear_0.weight = spec.ffn.linear_0.weight[:8].copy()
        spec.ffn.linear_1.weight = spec.ffn.linear_1.weight[:, :8].copy()


def _quantize(tables: list[Any], layers: list[Any]) -> None:
    matrices = list(tables)
    for layer in layers:
        crossing = layer.attention.linear if hasattr(layer, "attention") else []
        matrices += [*layer.self_attention.linear, *crossing, layer.ffn.linear_0, layer.ffn.linear_1]
    # The idle layers' zeros are stored once for all, which scales of their own would break.
    for matrix in (matrix for matrix in matrices if matrix.weight.any()):
        scale = _LARGEST_INTEGER / np.abs(matrix.weight).max(1).clip(1e-9)
        matrix.weight, matrix.weight_scale = np.rint(matrix.weight * scale[:, None]).astype(np.int8), scale


def _array(tensor: Tensor) -> np.ndarray:
    return tensor.detach().contiguous().numpy().copy()
