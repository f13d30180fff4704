"""What `init` makes of a folder's file names."""

import pytest

from kinmt.corpus.finding import find_corpora


def found_in(project, *names, content="a\n"):
    for name in names:
        project.write(name, content)
    corpora, others = find_corpora(project.folder)
    return sorted((corpus.role, *corpus.languages) for corpus in corpora), [path.name for path in others]


@pytest.mark.parametrize(
    ("stem", "role"),
    [
        *((stem, "dev") for stem in ("val", "valid", "dev2010", "devset", "newsdev2016", "my_validation")),
        *(
            (stem, "test")
            for stem in ("eval", "testset", "tst2013", "TED.tst2013", "devtest", "TestSet", "held-out")
        ),
        *((stem, "train") for stem in ("new-testament", "latest", "festival", "train")),
    ],
)
def test_a_sets_name_gives_its_role(project, stem, role):
    assert found_in(project, f"{stem}.de-en.de", f"{stem}.de-en.en") == ([(role, "de", "en")], [])


def test_eval_beside_a_test_set_is_the_dev_set(project):
    corpora, _ = found_in(project, "eval.de", "eval.en", "test.de", "test.en")
    assert corpora == [("dev", "de", "en"), ("test", "de", "en")]


@pytest.mark.parametrize(
    "code",
    [
        "bak",
        "tar",
        "log",
        "doc",
        "csv",
        "tsv",
        "txt",
        "dev",
        "val",
        "tst",
        "no",
        "pt-BR",
        "dsb_Latn",
        "es-419",
    ],
)
def test_any_code_names_a_language(project, code):
    names = [f"train.{code}-en.{code}", f"train.{code}-en.en", f"test.en-{code}.tsv", f"mono.{code}"]
    assert found_in(project, *names) == ([("test", "en", code), ("text", code), ("train", code, "en")], [])


def test_a_code_that_is_also_an_ending_needs_no_pair_in_the_name(project):
    corpora, others = found_in(
        project, "train.bak", "train.ru", "mono.tar", "notes.log", "train.ru.old", "mono.txt"
    )
    assert corpora == [("text", "tar"), ("train", "bak", "ru")]
    assert others == ["mono.txt", "notes.log", "train.ru.old"]


def test_two_scripts_are_two_languages(project):
    corpora, _ = found_in(project, "train.sr-Cyrl", "train.sr-Latn", "train.en", "train.log")
    assert corpora == [
        ("train", "en", "sr-Cyrl"),
        ("train", "en", "sr-Latn"),
        ("train", "sr-Cyrl", "sr-Latn"),
    ]


def test_a_table_can_name_its_languages_in_its_header(project):
    project.write("mono.de", "a\n")
    corpora, _ = found_in(project, "sentences.csv", content="id,de-DE,English\n1,Ja,Yes\n")
    assert corpora == [("text", "de"), ("train", "de", "en")]
