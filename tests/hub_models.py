"""Small Marian, M2M100 and NLLB models, made by `transformers` and laid out as on the hub."""

import io
import json

import sentencepiece
import torch
import transformers
from transformers.convert_slow_tokenizer import generate_merges

SIZES = {
    "d_model": 32,
    "encoder_layers": 2,
    "decoder_layers": 2,
    "encoder_ffn_dim": 48,
    "decoder_ffn_dim": 48,
}
HEADS = {"encoder_attention_heads": 4, "decoder_attention_heads": 4}
# For each family, how it writes English and Czech.
CODES = {
    "marian": ("en", "cs"),
    "marian-group": ("en", "ces"),
    "m2m100": ("en", "cs"),
    "nllb": ("eng_Latn", "ces_Latn"),
}


def _pieces(path, lines, size, kind):
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines),
        model_writer=model,
        vocab_size=size,
        hard_vocab_limit=False,
        model_type=kind,
        character_coverage=1.0,
        num_threads=1,
        minloglevel=2,
    )
    path.write_bytes(model.getvalue())
    pieces = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    return [pieces.id_to_piece(index) for index in range(3, len(pieces))]


def _numbered(tokens):
    return {token: index for index, token in enumerate(dict.fromkeys(tokens))}


def _marian(folder, sides, size, languages, target):
    files = [folder / "source.spm", folder / "target.spm", folder / "vocab.json"]
    pieces = [
        piece
        for file, lines in zip(files[:2], sides, strict=True)
        for piece in _pieces(file, lines, size // 2, "unigram")
    ]
    ids = _numbered(["</s>", "<unk>", *pieces[:50], *languages, *pieces, "<pad>"])
    files[2].write_text(json.dumps(ids))
    tokenizer = transformers.MarianTokenizer(*map(str, files), source_lang="en", target_lang=target)
    ends = {"pad_token_id": len(ids) - 1, "decoder_start_token_id": len(ids) - 1}
    return tokenizer, {"vocab_size": len(ids), "activation_function": "swish", "scale_embedding": True} | ends


def _fairseq(folder, lines, size, is_nllb):
    file = folder / "sentencepiece.bpe.model"
    pieces = _pieces(file, lines, size, "bpe")
    ids = _numbered(["<s>", "<pad>", "</s>", "<unk>", *pieces])
    if is_nllb:
        from sentencepiece.sentencepiece_model_pb2 import ModelProto

        rules = ModelProto.FromString(file.read_bytes()).normalizer_spec.precompiled_charsmap
        merges = generate_merges(ids, {piece: -index for piece, index in ids.items()})
        tokenizer = transformers.NllbTokenizer(ids, merges, _spm_precompiled_charsmap=rules)
    else:
        (folder / "vocab.json").write_text(json.dumps(ids))
        tokenizer = transformers.M2M100Tokenizer(str(folder / "vocab.json"), str(file))
    return tokenizer, {"vocab_size": len(ids) + 210, "encoder_layerdrop": 0, "decoder_layerdrop": 0}


def make(family, folder, sides, size=600, **sizes):
    """An untrained model from English into Czech, and its tokeniser. `sides` are lines of each."""
    folder.mkdir(parents=True)
    torch.manual_seed(0)
    if family.startswith("marian"):
        group = ([">>ces<<", ">>pol<<"], "zlw") if family == "marian-group" else ([], "cs")
        tokenizer, settings = _marian(folder, sides, size, *group)
        model = transformers.MarianMTModel(transformers.MarianConfig(**SIZES | HEADS | settings | sizes))
    else:
        tokenizer, settings = _fairseq(folder, sides[0] + sides[1], size, family == "nllb")
        config = transformers.M2M100Config(**SIZES | HEADS | settings | sizes)
        model = transformers.M2M100ForConditionalGeneration(config)
    return model.eval(), tokenizer


def save(family, folder, model, tokenizer):
    """Most published ones have a pickle. M2M100 is saved in parts, as the large ones are."""
    tokenizer.save_pretrained(folder)
    model.save_pretrained(folder, max_shard_size="100KB" if family == "m2m100" else "9GB")
    if family in ("marian", "nllb"):
        (folder / "model.safetensors").unlink()
        torch.save(model.state_dict(), folder / "pytorch_model.bin")
    (folder / "README.md").write_text("---\nlanguage:\n- en\n- cs\nlicense: cc-by-nc-4.0\n---\n# A model\n")


def randomize(model):
    """With no weight at zero or one, so that every path through the model matters."""
    for name, weight in [*model.named_parameters(), *model.named_buffers()]:
        if "embed_positions" not in name:
            torch.nn.init.normal_(weight, float("norm.weight" in name), 0.3 if weight.ndim == 2 else 0.1)


def encoded(family, tokenizer, sources, targets):
    """As the family's documentation says."""
    if family == "marian-group":
        sources = [f">>ces<< {line}" for line in sources]
    elif family != "marian":
        tokenizer.src_lang, tokenizer.tgt_lang = CODES[family]
    return tokenizer(sources, text_target=targets, padding=True, return_tensors="pt")
