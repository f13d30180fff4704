"""Reading corpora as people really keep them."""

import bz2
import gzip
import hashlib
import io
import lzma
import tarfile
import unicodedata
import zipfile

import pytest

from kinmt import KinmtError
from kinmt.corpus.lines import MAX_LINE_BYTES, read_lines

LINES = ["Dobry źeń.", "Schöne Grüße", "tśeśa smužka"]
TEXT = "".join(f"{line}\n" for line in LINES).encode()


def sides(rows):
    return [tuple(row) for row in rows]


def zipped(members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return stream.getvalue()


def tarred(members):
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w:gz") as archive:
        for name, content in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return stream.getvalue()


@pytest.mark.parametrize(
    "name, content, member",
    [
        ("a.gz", gzip.compress(TEXT), None),
        ("a.bz2", bz2.compress(TEXT), None),
        ("a.xz", lzma.compress(TEXT), None),
        ("a.zip", zipped({"only.txt": TEXT}), None),
        ("a.zip", zipped({"x.de": TEXT, "x.cs": b"no"}), "*.de"),
        ("a.tgz", tarred({"dev/x.de": TEXT, "dev/x.cs": b"no"}), "x.de"),
        ("bom.txt", b"\xef\xbb\xbf" + TEXT, None),
        ("crlf.txt", TEXT.replace(b"\n", b"\r\n"), None),
        ("unended.txt", TEXT[:-1], None),
        ("decomposed.txt", unicodedata.normalize("NFD", TEXT.decode()).encode(), None),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_every_form_of_a_file_gives_the_same_lines(project, name, content, member):
    assert list(read_lines(project.write(name, content), member)) == LINES


@pytest.mark.parametrize(
    "name, content, message",
    [
        ("a.txt", "gut\nGrüße\n".encode("cp1252"), "a.txt, line 2: not UTF-8"),
        ("a.txt", "gut\n".encode("utf-16"), "Save the file as UTF-8"),
        ("a.txt", "gut\n".encode("utf-16-le"), "Save the file as UTF-8"),
        ("a.txt", b"one\rtwo\rthree\r", "carriage return alone"),
        ("a.txt", b"one\n" + b"x" * (MAX_LINE_BYTES + 1), "line 2: over"),
        ("a.gz", gzip.compress(TEXT)[:-12], "a.gz cannot be read"),
        ("a.zip", zipped({"x.de": TEXT, "x.cs": TEXT}), "Set `member` to one of: x.de, x.cs"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_file_is_named_with_its_cause(project, name, content, message):
    with pytest.raises(KinmtError, match=message):
        list(read_lines(project.write(name, content)))


@pytest.mark.parametrize("false_end", ["\r", "\u2028", "\x85", "\t", "\x0c"])
def test_false_line_ends_leave_the_sides_paired(project, false_end):
    project.write("a.de", f"eins\nzwei{false_end}und halb\ndrei\n")
    project.write("a.en", "one\ntwo and half\nthree\n")
    rows = project.cleaned({"de": "a.de", "en": "a.en"})
    assert sides(rows) == [("eins", "one"), ("zwei und halb", "two and half"), ("drei", "three")]


def test_unequal_sides_stop_with_both_files_and_counts(project):
    project.write("a.de", "eins\nzwei\ndrei\n")
    project.write("a.en", "one\ntwo\n")
    with pytest.raises(KinmtError, match=r"a\.de has 3 lines but .*a\.en has 2 lines"):
        project.cleaned({"de": "a.de", "en": "a.en"})


def test_miscounts_that_cancel_out_are_found(project):
    project.write("long", "eins\nzwei\n")
    project.write("short", "one\n")
    with pytest.raises(KinmtError, match="has 2 lines"):
        project.cleaned({"de": ["long", "short"], "en": ["short", "long"]})


def test_blank_lines_at_the_end_of_one_side_are_harmless(project):
    project.write("a.de", "eins\n\n\n")
    project.write("a.en", "one")
    assert sides(project.cleaned({"de": "a.de", "en": "a.en"})) == [("eins", "one")]


def test_take_applies_to_each_file_of_a_list(project):
    project.write("a", "one\ntwo\nthree\n")
    project.write("b", "four\nfive\n")
    rows = project.cleaned({"en": [{"path": "a", "take": 2}, {"path": "b", "take": 1}]})
    assert list(rows.side("en")) == ["one", "two", "four"]


def test_a_mirror_stands_in_for_urls_and_is_checked(project):
    project.write("mirror/a.txt", TEXT)
    file = {"url": "https://corpora.invalid/data/a.txt", "sha256": hashlib.sha256(TEXT).hexdigest()}
    assert list(project.cleaned({"dsb": file}, mirror=project.folder / "mirror").side("dsb")) == LINES
    project.write("mirror/a.txt", "other text\n")
    with pytest.raises(KinmtError, match="SHA-256"):
        project.cleaned({"dsb": file}, mirror=project.folder / "mirror")
