"""Raw text to words, and back."""

from collections.abc import Collection
from operator import call
from pathlib import Path

from kinmt.corpus.clean import decode_entities, normalize
from kinmt.corpus.parallel import in_shards
from kinmt.corpus.rows import Row, Rows, Shard, join_rows, write_rows
from kinmt.text import reversible
from kinmt.text.protected import mark_row
from kinmt.text.sentence_ends import after_list_mark
from kinmt.text.settings import TokenizerSettings

# sacremoses' Czech detokeniser glues numbers to the word before them; its general rules do not.
_FAULTY_DETOKENIZERS = {"cs"}
_GENERAL_RULES = "und"


class Tokenizer:
    """For one language. Tokenised text has single spaces between its words."""

    def __init__(self, settings: TokenizerSettings, language: str) -> None:
        self._reversible = settings.is_reversible
        self._punctuation = self._splitter = self._joiner = None
        self.abbreviations: Collection[str] = ()
        if settings.tokenizer != "moses" and not settings.normalize_punctuation:
            return
        import sacremoses

        from kinmt.text.moses import Moses

        rules = settings.moses_rules.get(language, language)
        if settings.normalize_punctuation:
            self._punctuation = sacremoses.MosesPunctNormalizer(rules, pre_replace_unicode_punct=True)
        if settings.tokenizer == "moses":
            self._splitter = Moses(rules)
            self.abbreviations = self._splitter.abbreviations
            self._joiner = sacremoses.MosesDetokenizer(
                _GENERAL_RULES if rules in _FAULTY_DETOKENIZERS else rules
            )

    def tokenize(self, line: str) -> str:
        if not self._reversible:
            line = normalize(decode_entities(line))
        if self._punctuation:
            line = " ".join(self._punctuation.normalize(line).split())
        if self._reversible:
            return reversible.tokenize(line)
        return self._splitter.tokenize(line) if self._splitter else line

    def detokenize(self, text: str) -> str:
        if self._reversible:
            return reversible.detokenize(text)
        return self._joiner.detokenize(text.split(), unescape=False) if self._joiner else text


def tokenize(out: Path, corpus: Path, settings: TokenizerSettings) -> None:
    rows = Rows(corpus)
    tokenizers = [Tokenizer(settings, language).tokenize for language in rows.languages]

    def tokenize_shard(folder: Path, shard: Shard) -> None:
        text = map(as_a_model_reads_it, rows.shard(shard)) if settings.is_reversible else rows.shard(shard)
        write_rows(folder, rows.languages, (list(map(call, tokenizers, row)) for row in text))

    with in_shards(out, tokenize_shard) as shards:
        join_rows(out, shards)


def as_a_model_reads_it(row: Row) -> Row:
    """Without list marks, and with markers. A pair stays whole, since its sentences need not match."""
    marked = mark_row([decode_entities(side[after_list_mark(side) :]) for side in row])
    return [normalize(side, keep_spaces=True) for side in marked]
