"""Documents: only their text changes, whatever a translator does with it."""

import io
import re
import shutil
import subprocess
import zipfile
from random import Random

import pytest
from lxml import etree
from markdown_it import MarkdownIt

from kinmt import KinmtError, Translator
from kinmt.corpus.pairs import read_pairs
from kinmt.documents import docx
from kinmt.documents.formats import format_shown_by, translate_document
from kinmt.documents.inline import Markup, translate_parts

HTML = """\
<!DOCTYPE html>
<html lang=en><head><meta charset="utf-8"><title>The farmer</title>
<meta name="description" content="A dog &amp; a cat"><style>p > b {color: red}</style>
<script>if (a < b) say("<p>a dog</p>")</script></head>
<body id=top><p class='note'>The <a href="/a?b=1&amp;c=2" title='A door'>old <b>farmer</b></a> opens
  <code>door --now</code> &lt;here&gt;.<br>A dog <img src=dog.png alt="A dog"> waits.
<pre>a dog</pre><ul><li>A cat<li translate="no">A <i>cow</i></li></ul><!-- a note --></body></html>
"""
MARKDOWN = """\
---
title: a dog
---
# The *old* farmer #

> - A **dog** opens `a_door` and
>   [a cat][ref], [ref] or <https://a.org>.\\
>   A \\*cow\\* ![an owl](owl.png "Owl") waits.[^1]

- [x] A bird

```python
say("a dog")
```

| A dog | A cat |
|---|--:|
| A \\| cow | `a` |

<p>A <b>duck</b></p>

[ref]: /address
"""
PO = """\
msgid ""
msgstr ""
"Project-Id-Version: a\\n"
"PO-Revision-Date: 2020-01-01 00:00+0000\\n"
"Last-Translator: A\\n"
"Language-Team: A\\n"
"MIME-Version: 1.0\\n"
"Content-Type: text/plain; charset=CHARSET\\n"
"Content-Transfer-Encoding: 8bit\\n"
"Plural-Forms: nplurals=INTEGER; plural=EXPRESSION;\\n"

#: a.c:1
msgid "A dog"
msgstr "Pes"

#, c-format
msgid "%s opens %d doors\\n"
msgstr ""

#, python-format
msgid "%s calls %d cats"
msgstr ""

msgctxt "menu"
msgid "_Open doors"
msgstr ""

#, c-format
msgid "%d cow"
msgid_plural "%d cows"
msgstr[0] ""
msgstr[1] ""
"""
XLIFF = """\
<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2"><file source-language="en-GB"><body>
<trans-unit id="a"><source>A <g id="1">dog</g> opens <ph id="2">&lt;br/></ph></source>
<note>A note</note></trans-unit>
<trans-unit id="b"><source>A cat</source><target state="final">Kočka</target></trans-unit>
<group translate="no"><trans-unit id="c"><source>A cow</source></trans-unit></group>
</body></file></xliff>"""
XLIFF_2 = """\
<xliff version="2.0" srcLang="en" xmlns="urn:oasis:names:tc:xliff:document:2.0"><file id="f"><unit id="a">
<segment><source>A <pc id="1">dog</pc> opens <ph id="2"/></source></segment>
<segment state="final"><source>A cat</source><target>Kočka</target></segment></unit></file></xliff>"""
SRT = """\
1
00:00:01,000 --> 00:00:02,000
{\\an8}The <i>old farmer</i>
opens a door.

2
00:00:03,000 --> 00:00:04,000
- A dog?
- A cat.
"""
VTT = """\
WEBVTT a title

NOTE a dog

first
00:01.000 --> 00:02.000 align:start
<v Anna Smith>A <c.loud>dog</c> &amp; a cat
"""
WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
PARAGRAPH = """\
<w:p><w:pPr><w:jc w:val="center"/></w:pPr><w:bookmarkStart w:id="1" w:name="a"/>
<w:r><w:t>The far</w:t></w:r><w:proofErr w:type="spellStart"/>
<w:r><w:rPr><w:lang w:val="en-GB"/></w:rPr><w:t xml:space="preserve">mer opens </w:t></w:r>
<w:hyperlink w:anchor="a"><w:r><w:rPr><w:b/></w:rPr><w:t>a door</w:t></w:r></w:hyperlink>
<w:r><w:tab/><w:t xml:space="preserve">Page </w:t></w:r><w:r><w:fldChar w:fldCharType="begin"/></w:r>
<w:r><w:instrText>PAGE</w:instrText></w:r><w:r><w:fldChar w:fldCharType="separate"/></w:r>
<w:r><w:t>ii</w:t></w:r><w:r><w:fldChar w:fldCharType="end"/></w:r><w:bookmarkEnd w:id="1"/></w:p>"""
TEXTS = {"html": HTML, "markdown": MARKDOWN, "po": PO, "xliff": XLIFF, "srt": SRT, "vtt": VTT}


def word_document(body=PARAGRAPH):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(
            "word/document.xml", f'<w:document xmlns:w="{WORD}"><w:body>{body}</w:body></w:document>'
        )
        archive.writestr("word/media/a.png", b"\x89PNG")
    return content.getvalue()


def shouted(lines):
    return [
        re.sub(r"<[^<>]*\d/?>|%\S+|(\w+)", lambda found: (found[1] or "").upper() or found[0], line)
        for line in lines
    ]


def translated(content, kind, translate=shouted, target="cs"):
    if isinstance(content, str):
        return translated(content.encode(), kind, translate, target).decode()
    return translate_document(content, "a file", kind, translate, ("en", target))


def with_changes(text, *changes):
    for old in changes:
        old, new = old if isinstance(old, tuple) else (old, old.upper())
        assert text.count(old) == 1, old
        text = text.replace(old, new)
    return text


def test_in_html_prose_changes_and_all_else_keeps_its_characters():
    assert translated(HTML, "html") == with_changes(
        HTML,
        "The farmer",
        ("A dog &amp; a cat", "A DOG &amp; A CAT"),
        (">The <a", ">THE <a"),
        ("'A door'>old <b>farmer</b></a> opens\n ", '"A DOOR">OLD <b>FARMER</b></a> OPENS'),
        "here",
        (">A dog <", ">A DOG <"),
        ('"A dog"> waits', '"A DOG"> WAITS'),
        ("<li>A cat", "<li>A CAT"),
    )
    assert translated("<p>a</p>", "html", lambda _: ['<i>č" &']) == '<p>&lt;i&gt;&#269;" &amp;</p>'


def test_in_markdown_prose_changes_and_code_addresses_and_margins_stay():
    assert translated(MARKDOWN, "markdown") == with_changes(
        MARKDOWN,
        "The *old* farmer",
        "**dog** opens",
        ("and\n>   [a cat][ref], [ref] or", "AND [A CAT][ref], [REF][ref] OR"),
        "cow\\* ![an owl]",
        "waits",
        "bird",
        "A dog | A cat",
        "| cow",
        "duck",
    )


@pytest.mark.parametrize(
    "output, rendered",
    [
        ("1. <k0>a</k0> *b* [c](d) <e>", "1. <em>a</em> *b* [c](d) &lt;e&gt;"),
        ("# a<k0>,b,</k0>c", "# a<em>,b,</em>c"),
    ],
)
def test_a_translation_never_becomes_markdown(output, rendered):
    assert (
        MarkdownIt().render(translated("A *dog*\n", "markdown", lambda _: [output])) == f"<p>{rendered}</p>\n"
    )


def test_code_that_runs_over_a_line_stays_as_it_reads():
    assert translated("- Use `ls\n  --all` now\n", "markdown") == "- USE `ls --all` NOW\n"


def test_subtitles_keep_their_times_tags_lines_and_speakers():
    assert translated(SRT, "srt") == with_changes(
        SRT, ("The <i>old farmer</i>\nopens a door", "THE <i>OLD\nFARMER</i> OPENS A DOOR"), "dog", "cat"
    )
    assert translated(VTT, "vtt") == with_changes(VTT, (">dog<", ">DOG<"), "a cat")


@pytest.mark.parametrize("kind", ["html", "markdown", "srt", "vtt"])
def test_a_byte_order_mark_and_crlf_are_kept_and_change_nothing_else(kind):
    def saved(text):
        return "\ufeff" + text.replace("\n", "\r\n")

    assert translated(saved(TEXTS[kind]), kind) == saved(translated(TEXTS[kind], kind))


def test_a_po_file_with_mixed_line_ends_loses_no_entry():
    assert translated(PO.replace("\n", "\r\n", 12), "po") == translated(PO, "po").replace("\n", "\r\n")


def test_po_keeps_translations_marks_new_ones_and_keeps_arguments_safe(project):
    written = translated(PO, "po", lambda lines: [" ".join(line.split()[::-1]) for line in shouted(lines)])
    for entry in (
        '#: a.c:1\nmsgid "A dog"\nmsgstr "Pes"',
        '#, c-format, fuzzy\nmsgid "%s opens %d doors\\n"\nmsgstr "DOORS %2$d OPENS %1$s\\n"',
        'msgstr "CATS %s CALLS %d"',
        'msgstr "_DOORS OPEN"',
        'msgstr[0] "COW %d"\nmsgstr[1] "COWS %d"\nmsgstr[2] "COWS %d"\n',
    ):
        assert entry in written
    path = project.write("a.po", written)
    assert list(read_pairs(path, None, ("cs", "en"))) == [["Pes", "A dog"]]
    if shutil.which("msgfmt"):
        subprocess.run(["msgfmt", "--check", "--use-fuzzy", "-o", project.folder / "a.mo", path], check=True)
    with pytest.raises(KinmtError, match="a side is in cs, not in de"):
        translated(written, "po", target="de")


@pytest.mark.parametrize(
    "text, target",
    [
        (
            XLIFF,
            '<target state="needs-review-translation">A <g id="1">DOG</g> OPENS <ph id="2">&lt;br/&gt;</ph>',
        ),
        (XLIFF_2, '<target>A <pc id="1">DOG</pc> OPENS <ph id="2"/></target>'),
    ],
    ids=["1.2", "2.0"],
)
def test_xliff_keeps_translations_and_marks_new_ones_until_they_are_reviewed(text, target, project):
    written = translated(text, "xliff")
    assert target in written and written.count("<target") == 2 and '="cs"' in written
    assert list(read_pairs(project.write("a.xlf", written), None, ("en", "cs"))) == [["A cat", "Kočka"]]
    reviewed = project.write("a.xlf", re.sub('state="[^"]*"', 'state="final"', written))
    assert next(read_pairs(reviewed, None, ("en", "cs"))) == ["A dog opens", "A DOG OPENS"]


def test_xml_cannot_read_other_files(project):
    entity = f'<!DOCTYPE x [<!ENTITY e SYSTEM "{project.write("secret", "hidden").as_uri()}">]>'
    assert "hidden" not in translated(entity + XLIFF.replace("opens", "&e;"), "xliff").lower()


def test_in_word_formats_follow_their_words_and_fields_stay_whole():
    seen = []
    archive = zipfile.ZipFile(
        io.BytesIO(translated(word_document(), "docx", lambda lines: seen.extend(lines) or shouted(lines)))
    )
    assert "The farmer opens <k" in seen[0] and archive.read("word/media/a.png") == b"\x89PNG"
    tree = etree.fromstring(archive.read("word/document.xml"))

    def found(path):
        return tree.xpath(path, namespaces={"w": WORD})

    assert found("//w:t/text()") == ["THE FARMER OPENS ", "A DOOR", "PAGE ", "ii"]
    assert found("//w:hyperlink[@w:anchor='a']/w:r[w:rPr/w:b]/w:t/text()") == ["A DOOR"]
    assert found("//@w:fldCharType | //w:instrText/text()") == ["begin", "PAGE", "separate", "end"]
    assert [len(found(f"//w:{name}")) for name in ("jc", "tab", "bookmarkStart", "bookmarkEnd")] == [1] * 4


def test_bad_documents_get_one_message(monkeypatch):
    monkeypatch.setattr(docx, "MAX_XML_BYTES", 10**6)
    for content, kind, message in (
        (word_document(" " * 10**6), "docx", "unpacks to over 1 MB"),
        (b"text", "docx", "is no DOCX"),
        (b"<xliff>", "xliff", "not valid XML.*line 1"),
        (b'msgid "a"\nwhat', "po", "not a valid PO.*line 2"),
        (b"", "po", "no msgid"),
        (b"a dog", "srt", "no line of times"),
        (b"<p>\n\xe9", "html", "line 2: not UTF-8"),
    ):
        with pytest.raises(KinmtError, match=f"^a file.*{message}"):
            translated(content, kind)


def test_markup_comes_out_once_and_nested_whatever_the_translator_does():
    random = Random(0)
    parts = [Markup("opening", "("), "a <k0>", Markup("opening", "["), "b", Markup("whole", "|")]
    parts += [Markup("closing", "]"), Markup("closing", ")"), " c", Markup("whole", "|")]

    def scrambled(lines):
        pieces = re.findall(r"<[^<>]*>|[^<]+", lines[0])
        return ["".join(random.sample(pieces * 2, random.randint(0, len(pieces) + 1)))]

    assert translate_parts([parts], list) == [parts]
    for _ in range(200):
        marks = "".join(
            part.content for part in translate_parts([parts], scrambled)[0] if not isinstance(part, str)
        )
        assert marks in ("([|])|", "|([|])")


@pytest.mark.parametrize("kind", TEXTS)
def test_a_document_is_told_by_its_start_but_lines_with_tags_are_not_one(kind):
    assert format_shown_by(TEXTS[kind].split("\n")) == kind
    assert format_shown_by(["<p>A <b>dog</b>.</p>", "# A cat", "", "- A cow", "msgid is a word"]) is None


def test_the_command_translates_a_file_by_its_ending_and_never_overwrites_it(project, toy_model):
    page = "<p>The <b>farmer</b> opens a door.</p>\n<script>a dog</script>\n"
    command = ["translate", toy_model, "--from=en", "--to=qab", "--input", project.write("a.html", page)]
    assert project.kinmt(*command, "--output", "b.html").returncode == 0
    written = (project.folder / "b.html").read_text()
    assert (
        re.fullmatch(r"<p>\w+ <b>[^ ]+</b> [^<]+\.</p>\n<script>a dog</script>\n", written)
        and "door" not in written
    )
    Translator(toy_model).translate_file(command[-1], project.folder / "c.html", source="en", target="qab")
    assert (project.folder / "c.html").read_text() == written
    (project.folder / "link.html").symlink_to("a.html")
    assert "is the input" in project.kinmt(*command, "--output", "link.html").stderr
    assert command[-1].read_text() == page
    piped = project.kinmt(*command[:4], stdin=SRT.encode())
    assert (piped.returncode, piped.stdout) == (1, "") and "--format srt" in piped.stderr
    assert (
        "00:00:03,000 --> 00:00:04,000\n"
        in project.kinmt(*command[:4], "--format=srt", stdin=SRT.encode()).stdout
    )
