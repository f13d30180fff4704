"""Saving the word list that turns one language into its kin, and applying it to a corpus."""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import accumulate
from pathlib import Path
from random import Random

from kinmt.corpus.parallel import in_shards
from kinmt.corpus.rows import Row, Rows, Shard, join_rows, write_rows
from kinmt.corpus.words import LETTERS
from kinmt.files import read_table, write_table
from kinmt.transfer.rewriting.contraction import Contraction, contractor, find_contractions
from kinmt.transfer.rewriting.elision import Elider, Elision
from kinmt.transfer.rewriting.lexicon import Lexicon
from kinmt.transfer.rewriting.words import Words
from kinmt.transfer.settings import RewriteSettings
from kinmt.transfer.word_list import read_word_list

WORDS_FILE, RULES_FILE = "words.tsv", "rules.tsv"
ELISIONS_FILE, CONTRACTIONS_FILE = "elisions.tsv", "contractions.tsv"
_LEAST_SHARE = 0.03


def learn_rewriter(
    out: Path,
    corpora: list[Path],
    languages: tuple[str, str],
    texts: dict[str, list[Path]],
    settings: RewriteSettings,
    word_list: Path | None = None,
) -> None:
    """List each word of `corpora` with its likeliest rewrite and its others, and the changes of spelling."""
    source, target = (Words(texts[language], language) for language in languages)
    lexicon = Lexicon(source, target, languages, settings, read_word_list(word_list, languages))
    contractions = list(find_contractions(source, target, lambda word: lexicon.rewrites(word)[0].text))
    write_table(out / CONTRACTIONS_FILE, Contraction._fields, [one._asdict() for one in contractions])
    # Deciphering has had to explain each contraction by one of its two words.
    contracted = {one.written for one in contractions}

    def entry(word: str, count: int) -> dict[str, object]:
        best, *others = lexicon.rewrites(word)
        others = [other for other in others if other.text not in contracted]
        return {
            "word": word,
            "rewrite": best.text,
            "by": best.by,
            "count": count,
            "share": f"{best.share:.2f}",
            "others": " ".join(f"{text}:{share:.2f}" for share, text, _ in others if share >= _LEAST_SHARE),
        }

    lines = (line for corpus in corpora for line in Rows(corpus).side(languages[0]))
    counts = Counter(word.lower() for line in lines for word in LETTERS.findall(source.elider.parted(line)))
    columns: tuple[str, ...] = ("word", "rewrite", "by", "count", "share", "others")
    write_table(out / WORDS_FILE, columns, (entry(*counted) for counted in counts.most_common()))
    columns = ("before", "letter", "after", "becomes", "examples", "of", "last_became")
    rules = [(*context[:3], *rest, context.last_became) for context, *rest in lexicon.spelling.rules()]
    write_table(out / RULES_FILE, columns, [dict(zip(columns, rule, strict=True)) for rule in rules])
    elisions = [
        {"language": language} | elision._asdict()
        for language, words in zip(languages, (source, target), strict=True)
        for elision in words.elider.elisions
    ]
    write_table(out / ELISIONS_FILE, ("language", *Elision._fields), elisions)


def rewrite(
    out: Path,
    corpus: Path,
    rewriter: Path,
    languages: tuple[str, str],
    samples: int | None = None,
    seed: int = 0,
    paired: bool = False,
) -> None:
    """Replace one side of a corpus, keeping capitals and all that is not a word.

    With `samples`, each row is written that many times, and its words are drawn by their shares.
    If `paired`, the other side is the one that was rewritten, as it was.
    """
    entries = {row["word"]: row for row in read_table(rewriter / WORDS_FILE)}
    random, elisions = Random(), read_table(rewriter / ELISIONS_FILE)
    ours, theirs = (
        Elider(Elision(*list(row.values())[1:]) for row in elisions if row["language"] == side)
        for side in languages
    )

    contracted = contractor(
        {row["words"]: row["written"] for row in read_table(rewriter / CONTRACTIONS_FILE)}
    )

    @cache
    def choices(word: str) -> tuple[list[str], list[float]]:
        entry = entries[word.lower()]
        others = [other.split(":") for other in entry["others"].split() if samples]
        texts, shares = zip((entry["rewrite"], entry["share"]), *others, strict=True)
        return [_in_case_of(word, text) for text in texts], list(accumulate(map(float, shares)))

    def draw(word: str) -> str:
        texts, shares = choices(word)
        return random.choices(texts, cum_weights=shares)[0] if len(texts) > 1 else texts[0]

    rows = Rows(corpus)
    names = [languages[1] if language == languages[0] else language for language in rows.languages]
    names = list(languages) if paired else names

    def rewritten(shard: Shard) -> Iterator[Row]:
        for number, row in enumerate(rows.shard(shard), shard.bounds(rows.lines)[0]):
            random.seed(seed << 40 | number)  # By line, so that the number of shards does not matter.
            own = [row[rows.languages.index(languages[0])]] * 2 if paired else row
            sides = dict(sorted(zip(names, own, strict=True)))
            for _ in range(samples or 1):
                text = LETTERS.sub(lambda found: draw(found[0]), ours.parted(sides[languages[1]]))
                yield list((sides | {languages[1]: theirs.joined(contracted(text))}).values())

    with in_shards(out, lambda folder, shard: write_rows(folder, sorted(names), rewritten(shard))) as shards:
        join_rows(out, shards)


def _in_case_of(word: str, rewritten: str) -> str:
    # Abbreviations, and names such as iPhone, are the same in any language.
    if rewritten == word.lower() or word[1:] != word[1:].lower():
        return word
    return rewritten if word.islower() else rewritten.capitalize()
