from random import Random

import numpy as np
import pytest
from helpers import Project, generated, toy_lines
from scipy.sparse import csr_array

from kinmt import KinmtError
from kinmt.corpus.rows import Rows, write_rows
from kinmt.files import read_table
from kinmt.transfer.rewriting.contexts import Neighbours
from kinmt.transfer.rewriting.contraction import contractor, find_contractions
from kinmt.transfer.rewriting.deciphering import decipher
from kinmt.transfer.rewriting.elision import Elider, find_elisions
from kinmt.transfer.rewriting.endings import Endings
from kinmt.transfer.rewriting.families import Families
from kinmt.transfer.rewriting.lexicon import Lexicon
from kinmt.transfer.rewriting.match_probabilities import match_probabilities
from kinmt.transfer.rewriting.pairing import Matches
from kinmt.transfer.rewriting.spelling import Spelling, _align
from kinmt.transfer.rewriting.weighing import Evidence, odds
from kinmt.transfer.rewriting.words import Words
from kinmt.transfer.settings import RewriteSettings

AWKWARD = "NATO iPhone 3,5 <b> 😀 İ"
RECIPE = {
    "corpora": {
        "pairs": {"files": {"en": "a.en", "qab": "a.qab"}},
        "text": generated("qac", lines=6000),
        "rewritten": {"rewrite": {"corpus": "pairs", "from": "qab", "into": "qac"}},
    },
    "shards": 3,
    "clean": {"deduplicate": False},
    "stages": {"only": {"train": [{"objective": "mt", "corpus": "rewritten"}]}},
}


STEMS = ["trawn", "kolis", "pedur", "mazop", "dunek", "sylab"]


def words_of(folder, lines):
    folder.mkdir()
    write_rows(folder, [folder.name], [[line] for line in lines])
    return Words([folder], folder.name)


def forms(stems, endings):
    return [stem + ending for stem in stems for ending in endings]


@pytest.fixture(scope="module")
def family(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("family"))
    for language in ("en", "qab"):
        project.write(f"a.{language}", "\n".join([*toy_lines(language, 6000), AWKWARD]))
    return project


def test_the_kin_side_becomes_the_new_language_and_the_rest_stays(family):
    *rows, awkward = Rows(family.build(RECIPE, "rewrite pairs"))
    assert [english for english, _ in rows] == toy_lines("en", 6000)
    assert awkward == [AWKWARD, AWKWARD]

    def share_right(lines):
        words = list(zip(" ".join(lines).split(), " ".join(toy_lines("qac", 6000)).split(), strict=True))
        return sum(ours == right for ours, right in words) / len(words)

    assert share_right(toy_lines("qab", 6000)) < 0.55
    assert share_right([line for _, line in rows]) > 0.85


def test_people_can_read_what_was_learned(family):
    folder = family.build(RECIPE, "rewriters/rewritten")
    rules = {(row["letter"], row["becomes"]) for row in read_table(folder / "rules.tsv")}
    assert {("h", "g"), ("č", "c"), ("v", "w")} <= rules
    assert {row["by"] for row in read_table(folder / "words.tsv")} == {"pair", "rules"}


def test_languages_with_no_like_words_are_refused(project):
    for language in ("en", "qab"):
        project.write(f"a.{language}", "один два\nтри\n")
    with pytest.raises(KinmtError, match="No word of qab is like one of qac"):
        project.build(RECIPE, "rewrite pairs")


def test_a_change_in_context_carries_over_to_new_words():
    spelling = Spelling(
        [(f"{stem}ać", f"{stem}aś") for stem in ("pis", "kaz", "lop")] + [("ćopo", "ćopo")] * 3
    )
    assert [spelling.candidates(word)[0][1] for word in ("mrać", "ćoma")] == ["mraś", "ćoma"]


def test_an_alignment_spells_out_the_partner():
    random = Random(0)
    for _ in range(500):
        word, partner = ("".join(random.choices("aábłl", k=random.randint(1, 6))) for _ in range(2))
        outcomes = _align(word, partner)
        assert len(outcomes) == len(word) + 2 and "".join(outcomes) == f"^{partner}$"


def test_samples_vary_the_words_and_do_not_depend_on_the_threads(family, monkeypatch):
    def sampled(threads):
        monkeypatch.setenv("OMP_NUM_THREADS", str(threads))
        rewritten = {"rewrite": RECIPE["corpora"]["rewritten"]["rewrite"] | {"samples": 2}}
        recipe = RECIPE | {"corpora": RECIPE["corpora"] | {"rewritten": rewritten}}
        return list(Rows(family.build(recipe, "rewrite pairs")))

    rows = sampled(3)
    assert (
        [row[0] for row in rows[::2]] == [row[0] for row in rows[1::2]] == [*toy_lines("en", 6000), AWKWARD]
    )
    assert 0 < sum(first != second for first, second in zip(rows[::2], rows[1::2], strict=True)) < 6000
    assert rows == sampled(1)


def test_deciphering_prefers_the_word_that_fits_between_its_neighbours(tmp_path):
    kin = words_of(tmp_path / "kin", ["we eat bread", "they drink water"] * 50)
    new = words_of(tmp_path / "new", ["we eat x", "they drink y"] * 50)
    priors = np.array([[float(ours == theirs) for theirs in new.words] for ours in kin.words])
    priors[np.ix_([kin.ranks["bread"], kin.ranks["water"]], [new.ranks["x"], new.ranks["y"]])] = 0.5
    uses = decipher(kin, new, csr_array(priors))
    assert uses[kin.ranks["bread"], new.ranks["x"]] > 45 and uses[kin.ranks["bread"], new.ranks["y"]] < 5


def test_an_ending_changes_as_a_whole():
    pairs = [(f"{stem}ochu", f"{stem}{ending}") for stem in STEMS for ending in ("ochu", "oli")]
    candidates = Spelling(pairs).candidates("bretochu")
    assert sum(np.exp(score) for score, text in candidates if text in ("bretochu", "bretoli")) > 0.9


def test_relatives_differ_in_endings_that_other_stems_have_too(tmp_path):
    words = words_of(tmp_path / "a", [*forms(STEMS, ["", "a", "ow"]), "kolisa", "kolisty", "dúnekow"][::-1])
    families = Families(words.words)

    def relatives(word):
        return {words.words[rank] for rank in families.relatives[[words.ranks[word]]].indices}

    assert relatives("kolis") == {"kolis", "kolisa", "kolisow"}
    assert relatives("kolisty") == {"kolisty"} and "dúnekow" in relatives("duneka")
    assert words.words[families.heads[words.ranks["kolisow"]]] == "kolisa"


def test_a_form_with_no_match_follows_its_relatives(tmp_path):
    kin_forms = forms([*STEMS, "zakon"], ["ej", "am", "ow", "och"])
    new_forms = forms([*STEMS, "wustaw"], ["oju", "am", "ow", "ach"])
    kin, new = words_of(tmp_path / "kin", kin_forms * 30), words_of(tmp_path / "new", new_forms * 30)
    pairs = {kin.ranks[a]: new.ranks[b] for a, b in zip(kin_forms[:-1], new_forms, strict=False)}
    matches = Matches(np.array(list(pairs)), np.array(list(pairs.values())), np.full(len(pairs), 9.0))
    spelt = csr_array((len(kin), len(new)))
    probabilities = match_probabilities(
        matches, spelt, Neighbours(kin), Neighbours(new), Endings(kin, new, pairs)
    )
    row = probabilities.toarray()[kin.ranks["zakonoch"]]
    assert new.words[row.argmax()] == "wustawach" and row.max() > 0.5


@pytest.mark.parametrize(("ours", "theirs", "rewrite"), [("dum", "pilz", "pilz"), ("Dum", "Pilz", "dum")])
def test_like_contexts_pairs_two_words_but_not_two_names(tmp_path, ours, theirs, rewrite):
    def text(language, word):
        lines = toy_lines(language, 3000, seed=len(word))
        return words_of(tmp_path / language, lines + [f"{line[:-1]}, {word} 7." for line in lines[:60]])

    lexicon = Lexicon(text("qab", ours), text("qac", theirs), ("qab", "qac"), RewriteSettings(), [])
    assert lexicon.rewrites("dum")[0].text == rewrite


def test_words_are_no_neighbours_across_lines(tmp_path):
    words = words_of(tmp_path / "a", ["a b c", "d e"])
    rows, columns = words.following(2).nonzero()
    assert {words.words[a] + words.words[b] for a, b in zip(rows, columns, strict=True)} <= {"ac", "\ne"}
    assert words.following(2)[words.ranks["a"], words.ranks["c"]] == 1


def test_elisions_are_found_made_and_undone_but_english_contractions_are_not():
    nouns = ["arbre", "eau", "ile", "mer", "pont"]
    lines = [
        f"un bout {'d’' if noun[0] in 'aei' else 'de '}{noun}, don't be done a bit" for noun in nouns
    ] * 9
    found = list(find_elisions(lines))
    assert found == [("de", "d’", "aei")]
    assert Elider(found).joined("De eau de mer, vide eau, de ile") == "D’eau de mer, vide eau, d’ile"
    assert Elider(found).parted("D'eau, grand'eau") == "De eau, grand'eau"


def test_two_words_that_the_new_language_never_parts_are_contracted(tmp_path):
    apart = toy_lines("en", 3000)
    together = [line.replace(" in the ", " ine ") for line in toy_lines("en", 3000, seed=1)]
    source, target = words_of(tmp_path / "a", apart), words_of(tmp_path / "b", together)
    assert not list(find_contractions(source, source, str))
    found = dict(find_contractions(source, target, str))
    assert found == {"in the": "ine"}
    assert contractor(found)("In the inn, within the, in The Hague, in them") == (
        "Ine inn, within the, in The Hague, in them"
    )


def test_a_cognate_beats_a_word_that_only_has_the_expected_frequency():
    cognate = odds("investigació", "investigacion", Evidence(0.17, 0.1, 100, 600), 0.9)
    assert cognate > odds("investigació", "aran", Evidence(0.79, 0.5, 5000, 600), 0.9)
    assert odds("a", "la", Evidence(0.7, 0.6, 9000, 9000), 1) > odds(
        "a", "a", Evidence(0.2, 0.3, 9000, 9000), 1
    )
