"""From raw text to ids and back."""

from collections import Counter
from random import Random

import pytest
from helpers import generated, tiny_recipe, toy_lines
from sacremoses import MosesTokenizer

from kinmt import KinmtError
from kinmt.corpus.rows import Rows, write_rows
from kinmt.text.bpe import CODES_FILE, Bpe, learn_merges, read_codes
from kinmt.text.encoded import encode, open_sentences
from kinmt.text.settings import TokenizerSettings
from kinmt.text.subwords import learn_subwords, sample_equally
from kinmt.text.tokenizer import Tokenizer
from kinmt.text.vocabulary import RESERVED, UNKNOWN

MOSES = TokenizerSettings()
AWKWARD_WORDS = [
    "a▁b",
    "x@@",
    "@@",
    "<s>",
    "</s>",
    "<pad>",
    "<unk>",
    "</w>",
    "a</w>",
    "︰",
    "ŉ",
    "，",
    "😀",
    "#",
]


def learned(lines, size):
    words = Counter(" ".join(lines).split())
    return Bpe.covering(learn_merges(words, size), "".join(words)), words


def rows_in(folder, language, lines):
    folder.mkdir()
    write_rows(folder, [language], [[line] for line in lines])
    return folder


def random_lines(seed, words):
    random = Random(seed)
    words = [*words, *("".join(random.choices("aabłź.", k=random.randint(1, 8))) for _ in range(200))]
    return [" ".join(random.choices(words, k=random.randint(1, 12))) for _ in range(300)]


@pytest.mark.parametrize("line", ["a & b <c> [4]", "Cena: 5 | 6, (nic) 7!", "z lěta 1957.", "a ︰ ŉ b"])
@pytest.mark.parametrize("language", ["de", "cs", "dsb"])
def test_moses_gives_the_same_characters_back(line, language):
    tokenizer = Tokenizer(MOSES, language)
    restored = tokenizer.detokenize(tokenizer.tokenize(line))
    assert restored.replace(" ", "") == line.replace(" ", "")


@pytest.mark.parametrize("language", ["en", "qac"])
def test_ordinary_sentences_come_back_exactly(language):
    tokenizer = Tokenizer(TokenizerSettings(moses_rules={"qac": "cs"}), language)
    lines = [*toy_lines(language, 200), "z lěta 1957.", "a & b [4]"]
    assert [tokenizer.detokenize(tokenizer.tokenize(line)) for line in lines] == lines


@pytest.mark.parametrize("language", ["en", "fr", "de", "cs", "dsb", "zh"])
def test_our_moses_equals_sacremoses(language):
    random, ours, theirs = Random(language), Tokenizer(MOSES, language), MosesTokenizer(language)
    parts = [*"....,,,'''`-     aAs5ł„(_²ⓐ中𝐚😀", " ", "Dr", "No", "bzw", "haus", "19", "..."]
    for _ in range(1500):
        line = " ".join("".join(random.choices(parts, k=random.randint(1, 12))).split())
        assert ours.tokenize(line) == " ".join(theirs.tokenize(line, escape=False)), line


def test_entities_are_decoded_once():
    tokenize = Tokenizer(TokenizerSettings(tokenizer="none"), "en").tokenize
    assert tokenize("it&apos;s &amp; &amp;lt; R&D &copy=1") == "it's & &lt; R&D &copy=1"


def test_punctuation_changes_only_on_request():
    assert Tokenizer(MOSES, "en").tokenize("„a，b“") == "„ a ， b “"
    assert Tokenizer(TokenizerSettings(normalize_punctuation=True), "en").tokenize("„a，b“") == '" a , b "'


@pytest.mark.parametrize("seed", range(5))
def test_subwords_survive_a_round_trip_through_disk(tmp_path, seed):
    lines = random_lines(seed, AWKWARD_WORDS * 5)
    bpe, words = learned(lines, 50 + 100 * seed)
    bpe.save(tmp_path, words)
    loaded = Bpe.load(tmp_path)
    for line in lines:
        ids = loaded.encode(line)
        assert ids == bpe.encode(line)
        assert loaded.encode_lines(["", line, line]).to_lists() == [[], ids, ids]
        assert min(ids) >= RESERVED
        assert loaded.vocabulary.decode(ids) == line


def test_a_dangling_marker_is_dropped():
    bpe, _ = learned(["abc abd"], 1)
    first = bpe.encode("abc")[0]
    assert bpe.vocabulary.pieces()[first] == "ab@@"
    assert bpe.vocabulary.decode([first]) == "ab"


def test_an_unseen_character_is_unknown_and_not_dropped():
    bpe, _ = learned(["ab ab"], 1)
    assert bpe.encode("aЖb").count(UNKNOWN) == 1


@pytest.mark.parametrize("seed", range(3))
def test_our_pieces_equal_fastbpes(tmp_path, seed):
    fastbpe = pytest.importorskip("fastBPE", reason=".ci/run builds it")
    text = random_lines(seed, []) + toy_lines("qac", 500, seed)
    bpe, words = learned(text[::2], 200 + 400 * seed)
    bpe.save(tmp_path, words)
    theirs = fastbpe.fastBPE(str(tmp_path / CODES_FILE)).apply(text)
    ours = Bpe.covering(read_codes(tmp_path / CODES_FILE), "".join(text))
    pieces = ours.vocabulary.pieces()
    assert [" ".join(pieces[index] for index in ours.encode(line)) for line in text] == theirs


def test_a_users_codes_are_applied_in_their_order(project):
    codes = project.write("codes", "\ufeffb c</w> 9\r\na b 5\r\n\r\n")
    corpus = rows_in(project.folder / "rows", "en", ["abc abd"])
    learn_subwords(project.folder, [corpus], MOSES, 1, codes=codes)
    bpe = Bpe.load(project.folder)
    assert [bpe.vocabulary.pieces()[index] for index in bpe.encode("abc abd")] == ["a@@", "bc", "ab@@", "d"]


def test_malformed_codes_name_their_line(project):
    with pytest.raises(KinmtError, match="codes, line 2"):
        read_codes(project.write("codes", "a b 5\nab\n"))


def test_too_many_merges_shrink_with_a_warning(tmp_path, caplog):
    learn_subwords(tmp_path, [rows_in(tmp_path / "rows", "en", toy_lines("en", 50))], MOSES, 1, size=30_000)
    merges = len(Bpe.load(tmp_path).merges)
    assert 0 < merges < 1000
    assert f"text.subwords.size 30000; using {merges} merges" in caplog.text


def test_each_language_gives_an_equal_sample(tmp_path):
    large = rows_in(tmp_path / "large", "de", ["groß"] * 999 + ["Ж"])
    small = rows_in(tmp_path / "small", "dsb", ["mały"] * 30)
    words, alphabet = sample_equally([Rows(large), Rows(small)], 100, seed=1)
    assert words["mały"] == words["groß"] + words["Ж"] == 100
    assert "Ж" in alphabet


def test_learning_repeats_exactly():
    words = Counter(" ".join(random_lines(0, [])).split())
    assert learn_merges(words, 300) == learn_merges(words, 300)


def test_encoded_corpora_hold_each_line_in_order(tmp_path):
    lines = [*toy_lines("en", 30), "", "last"]
    corpus = rows_in(tmp_path / "rows", "en", lines)
    learn_subwords(tmp_path, [corpus], MOSES, 1, size=50)
    encode(tmp_path, corpus, tmp_path)
    decode = Bpe.load(tmp_path).vocabulary.decode
    assert [decode(ids) for ids in open_sentences(tmp_path, "en").to_lists()] == lines


def test_a_corpus_is_prepared_alike_by_any_number_of_threads(project, monkeypatch):
    recipe = tiny_recipe() | {"corpora": {"pairs": generated("en", "qab", lines=9000)}}

    def files(threads):
        monkeypatch.setenv("OMP_NUM_THREADS", str(threads))
        folders = [project.build(recipe, label) for label in ("clean pairs", "encode pairs")]
        return [{file.name: file.read_bytes() for file in folder.iterdir()} for folder in folders]

    assert files(1) == files(3)
