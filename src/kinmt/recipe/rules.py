"""Each kind of work: the function that does it, and the version that enters its artefacts' keys."""

from typing import NamedTuple


class Rule(NamedTuple):
    function: str
    # Costly work is kept by the digests of its inputs, outside the outputs that Snakemake may delete.
    costly: bool = False
    makes_folder: bool = True
    # Raise it when the same settings and inputs should now give another result.
    version: int = 1


RULES = {
    "fetch": Rule("corpus.fetch:fetch"),
    "generate": Rule("corpus.toy.generate:generate"),
    "read": Rule("corpus.read:read_corpus"),
    "read_pairs": Rule("corpus.read:read_paired_corpus"),
    "replace": Rule("corpus.replace:replace"),
    "hold_out": Rule("corpus.sample:hold_out"),
    "learn_languages": Rule("corpus.languages:learn_languages"),
    "clean": Rule("corpus.clean:clean"),
    "deduplicate": Rule("corpus.clean:deduplicate"),
    "tokenize": Rule("text.tokenizer:tokenize"),
    "learn_subwords": Rule("text.subwords:learn_subwords", costly=True),
    "extend_subwords": Rule("text.subwords:extend_subwords", costly=True),
    "encode": Rule("text.encoded:encode"),
    "join_encoded": Rule("text.encoded:join_encoded"),
    "train": Rule("training.stage:train", costly=True),
    "adopt_model": Rule("training.combining:adopt_model"),
    "average_checkpoints": Rule("training.combining:average_checkpoints"),
    "average_models": Rule("training.combining:average_models"),
    "ensemble": Rule("model.folder:save_ensemble"),
    "word_vectors": Rule("transfer.vectors:word_vectors", costly=True),
    "map_vectors": Rule("transfer.mapping:map_vectors", costly=True),
    "frequent_units": Rule("transfer.dictionary:frequent_units"),
    "build_dictionary": Rule("transfer.dictionary:build_dictionary"),
    "copy_embeddings": Rule("transfer.embeddings:copy_embeddings"),
    "back_translate": Rule("decoding.corpora:back_translate", costly=True),
    "learn_rewriter": Rule("transfer.rewriting.rewriter:learn_rewriter", costly=True, version=5),
    "rewrite": Rule("transfer.rewriting.rewriter:rewrite"),
    "join_translated": Rule("corpus.rows:join_rows"),
    "translate": Rule("decoding.corpora:translate_test_set", costly=True, version=4),
    "score": Rule("evaluation.metrics:score_test_set", costly=True, version=3),
    "score_joined": Rule("evaluation.metrics:score_joined"),
    "bleu_table": Rule("evaluation.table:write_bleu_table", makes_folder=False),
    "seed_table": Rule("evaluation.table:write_seed_table", makes_folder=False),
    "report": Rule("evaluation.report:write_report", makes_folder=False),
    "corpus_counts": Rule("evaluation.table:write_corpus_counts", makes_folder=False),
    "publish_model": Rule("evaluation.card:publish_model"),
    "publish_folder": Rule("evaluation.publish:publish_folder"),
    "publish_translations": Rule("evaluation.publish:publish_translations"),
    "publish_dictionary": Rule("evaluation.publish:publish_dictionary", makes_folder=False),
}
