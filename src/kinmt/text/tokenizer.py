"""Raw text to words, and back."""

from operator import call
from pathlib import Path

from kinmt.corpus.clean import decode_entities, normalize
from kinmt.corpus.rows import Rows, Shard, write_rows
from kinmt.text.settings import TokenizerSettings

# sacremoses' Czech detokeniser glues numbers to the word before them; its general rules do not.
_FAULTY_DETOKENIZERS = {"cs"}
_GENERAL_RULES = "und"


class Tokenizer:
    """For one language. Tokenised text has single spaces between its words."""

    def __init__(self, settings: TokenizerSettings, language: str) -> None:
        self._punctuation = self._splitter = self._joiner = None
        if settings.tokenizer == "none" and not settings.normalize_punctuation:
            return
        import sacremoses

        from kinmt.text.moses import Moses

        rules = settings.moses_rules.get(language, language)
        if settings.normalize_punctuation:
            self._punctuation = sacremoses.MosesPunctNormalizer(rules, pre_replace_unicode_punct=True)
        if settings.tokenizer == "moses":
            self._splitter = Moses(rules)
            self._joiner = sacremoses.MosesDetokenizer(
                _GENERAL_RULES if rules in _FAULTY_DETOKENIZERS else rules
            )

    def tokenize(self, line: str) -> str:
        line = normalize(decode_entities(line))
        if self._punctuation:
            line = " ".join(self._punctuation.normalize(line).split())
        return self._splitter.tokenize(line) if self._splitter else line

    def detokenize(self, text: str) -> str:
        return self._joiner.detokenize(text.split(), unescape=False) if self._joiner else text


def tokenize(out: Path, corpus: Path, settings: TokenizerSettings, shard: Shard) -> None:
    rows = Rows(corpus)
    tokenizers = [Tokenizer(settings, language).tokenize for language in rows.languages]
    write_rows(out, rows.languages, (list(map(call, tokenizers, row)) for row in rows.shard(shard)))
