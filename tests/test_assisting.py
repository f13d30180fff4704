"""The glossary, confidence and flags."""

import numpy as np
import pytest
from helpers import toy_lines
from sacrebleu import corpus_chrf, sentence_chrf

from kinmt import KinmtError, Translator
from kinmt.assisting.confidence import drops_text
from kinmt.corpus.toy.languages import family
from kinmt.decoding.export import export

WAY = {"source": "en", "target": "qab"}
ROOTS = family(1)["qab"].roots
ENGLISH, REFERENCES = toy_lines("en", 150, 9), toy_lines("qab", 150, 9)


@pytest.fixture(scope="module")
def translator(toy_model):
    return Translator(toy_model)


def test_a_term_is_used_in_the_form_that_its_place_needs(translator, monkeypatch):
    """The glossary says that a farmer is what the model knows as a baker."""
    # The toy model is far less sure of endings than a real one.
    monkeypatch.setattr("kinmt.assisting.glossary._COSTS_OF_INFLECTING", (4.0, -1.0))
    pairs = [
        pair
        for pair in zip(toy_lines("en", 500, 9), toy_lines("qab", 500, 9), strict=True)
        if " farmer" in pair[0]
    ]
    sources, farmer, baker = [source for source, _ in pairs], ROOTS["farmer"], ROOTS["baker"]
    wanted = [[text.lower().replace(farmer, baker) for _, text in pairs]]
    plain, guided = (
        [line.lower() for line in translator.translate(sources, glossary=terms, **WAY)]
        for terms in (None, {"farmer": f"{baker}a"})
    )
    assert (
        all(baker in line for line in guided)
        and corpus_chrf(guided, wanted).score > corpus_chrf(plain, wanted).score + 5
    )
    forms = [next(word for word in line.replace(".", "").split() if baker in word) for line in wanted[0]]
    inflected = [form in line for form, line in zip(forms, guided, strict=True) if form != f"{baker}a"]
    assert len(inflected) > 10 and np.mean(inflected) > 0.5


def test_terms_are_found_by_whole_words_longest_first_and_never_in_protected_text(translator):
    terms = {"dog": "a", "big dog": "b", "US": "c", "C++": "d", "猫": "e"}
    text = "Big dogs, a dogma, us, the US, <dog> dog.org {dog} C++ 黒猫 big <b>dog</b>"
    found = translator.read_glossary(terms, ("en", "qab")).matches(text)
    assert [(text[start:end], term) for start, end, term in found] == [
        *(("Big dogs", "b"), ("US", "c"), ("C++", "d"), ("猫", "e"), ("dog", "a"))
    ]


def test_a_glossary_leaves_other_sentences_spacing_and_protected_text_alone(translator):
    line = "  The cat waits.\tDogs open 12 <b>doors</b> near %s. "
    plain, guided = (
        translator.translate([line], glossary=terms, **WAY)[0] for terms in (None, {"dog": "żuk"})
    )
    assert plain.split("\t")[0] == guided.split("\t")[0] and guided.endswith(". ") and "\tŻuk " in guided
    assert [guided.count(piece) for piece in ("12", "<b>", "</b>", "%s")] == [1] * 4 and "kinmt" not in guided


def test_confidence_follows_quality(translator):
    # It was trained on few sentences as long as two.
    sources, references = (
        [*lines[:100], *(f"{a[:-1]}, {b.lower()}" for a, b in zip(lines[100:], lines[:50], strict=True))]
        for lines in (ENGLISH, REFERENCES)
    )
    found = translator.assess(sources, **WAY)
    assert [one.text for one in found] == translator.translate(sources, **WAY)
    quality = [sentence_chrf(one.text, [line]).score for one, line in zip(found, references, strict=True)]
    assert np.corrcoef([one.confidence for one in found], quality)[0, 1] > 0.5


def test_nonsense_other_languages_and_unknown_words_are_flagged_and_good_lines_are_not(translator):
    def share(lines):
        return np.mean(["wrong_language" in one.flags for one in translator.assess(lines, beam=1, **WAY)])

    assert share(ENGLISH) == 0 and share(REFERENCES) == 1 and share(toy_lines("qac", 50)) > 0.95
    junk, mixed, blank = translator.assess(
        ["asdf qwer zxcv", "The dog waits. The pirate opens a door.", ""], **WAY
    )
    assert junk.confidence < 0.45 < mixed.sentences[0].confidence and (blank.text, blank.flags) == ("", ())
    assert [one.unknown_words for one in mixed.sentences] == [(), ("pirate",)] and mixed.flags == (
        "unknown_words",
    )
    assert drops_text((20, 10), 1) and not drops_text((20, 10), 0.6) and not drops_text((3, 1), 1)


def test_the_command_takes_a_glossary_as_a_spreadsheet_saves_it_and_prints_scores(project, toy_model):
    project.write("terms.csv", "\ufeffOur terms\r\n\r\nqab;English\r\nz\u0307uk;dog\r\n")
    command = ["translate", toy_model, "--from=en", "--to=qab", "--glossary=terms.csv", "--scores"]
    done = project.kinmt(*command, stdin=b"The dog waits.\nasdf qwer zxcv\n")
    good, junk = (line.split("\t") for line in done.stdout.splitlines())
    assert (
        "żuk" in good[2]
        and good[1] == "-"
        and "wrong_language" in junk[1]
        and float(good[0]) > float(junk[0])
    )
    assert "--scores does not go with a document" in project.kinmt(*command, "--format=html").stderr


def test_an_export_says_that_it_has_no_glossary(toy_model, tmp_path):
    export(toy_model, tmp_path / "export", ["qab"])
    with pytest.raises(KinmtError, match="is an export"):
        Translator(tmp_path / "export").translate(["A dog."], glossary={"dog": "a"}, **WAY)
