"""Pretrained models: the same function as in `transformers`, and all that our own models can do."""

import os
import re
import shutil
import subprocess
import sys
import threading
from hashlib import sha1
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import hub_models
import pytest
import torch
from helpers import Project, logits, toy_lines

from kinmt import KinmtError, Translator
from kinmt.decoding.compiled import CompiledSearcher
from kinmt.decoding.cutting import cut
from kinmt.decoding.export import export
from kinmt.decoding.search import search
from kinmt.files import read_json, write_json
from kinmt.model.folder import load_model
from kinmt.pretrained.description import own_code
from kinmt.text import pieces
from kinmt.text.pipeline import TextPipeline
from kinmt.text.vocabulary import END, RESERVED, UNKNOWN
from kinmt.training.stage import RECORD_FILE

# The distant invented language plays Czech, and the close one a language that the model lacks.
ENGLISH, CZECH, NEW = (toy_lines(language, 400) for language in ("en", "qaa", "qac"))
COMMIT = "0123456789abcdef" * 2 + "01234567"


def recipe_in(project, model, **stages):
    for name, lines in {"en": ENGLISH, "cs": CZECH, "dsb": NEW}.items():
        project.write(f"train.{name}", "\n".join(lines[:-5]))
        project.write(f"test.{name}", "\n".join(lines[-5:]))
    return {
        "corpora": {side: {"files": {"en": "train.en", side: f"train.{side}"}} for side in ("cs", "dsb")},
        "test": {"cs": {"files": {"en": "test.en", "cs": "test.cs"}, "into": "cs"}},
        "kin": {"dsb": "cs"},
        "decoding": {"beam": 1},
        "shards": 1,
        "stages": {"as-it-is": {"from": str(model)}} | stages,
    }


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    made = {}
    for family in hub_models.CODES:
        project = Project(tmp_path_factory.mktemp(family))
        folder = project.folder / "theirs"
        model, tokenizer = hub_models.make(family, folder, [ENGLISH, CZECH])
        hub_models.randomize(model)
        hub_models.save(family, folder, model, tokenizer)
        imported = project.build(recipe_in(project, folder), "import theirs")
        made[family] = SimpleNamespace(folder=folder, model=model, tokenizer=tokenizer, imported=imported)
    return made


@pytest.mark.parametrize("family", hub_models.CODES)
def test_tokens_logits_and_greedy_output_are_those_of_transformers(published, family, tmp_path):
    theirs = published[family]
    text, model = TextPipeline(theirs.imported), load_model(theirs.imported)
    lines = {"en": [*ENGLISH[:5], "The ﬁne dog … Ωω"], "cs": CZECH[:6]}
    batch = hub_models.encoded(family, theirs.tokenizer, *lines.values())
    names = [subword.replace(" ", "▁") for subword in text.vocabulary.subwords[RESERVED:]]
    their_ids = torch.tensor(
        theirs.tokenizer.convert_tokens_to_ids(["<pad>", "</s>", "<unk>", "<unk>", *names])
    )
    sources, targets = (text.encode_corpus(own, language, False) for language, own in lines.items())
    prefix = model.shape.target_prefix
    for ours, expected, start in (
        (sources, batch.input_ids, int(model.shape.opening_marker)),
        (targets, batch.labels, prefix),
    ):
        assert their_ids[ours.padded()[:, 1:]].equal(expected[:, start:])

    with torch.no_grad():
        expected = theirs.model(**batch).logits[:, prefix:, their_ids]
    real = torch.from_numpy(targets.padded()[:, 1:] > 0)
    scores = logits(model, sources.padded(), targets.padded()[:, :-1], ("en", "cs"))
    torch.testing.assert_close(scores[real], expected[real], atol=1e-3, rtol=1e-3)

    found = search(model, sources, ("en", "cs")).to_lists()
    allowed = {*their_ids[[END, *range(RESERVED, len(their_ids))]].tolist(), int(batch.labels[0, 0])}
    generated = theirs.model.generate(
        batch.input_ids,
        attention_mask=batch.attention_mask,
        max_new_tokens=9 + prefix,
        forced_bos_token_id=int(batch.labels[0, 0]) if prefix else None,
        forced_eos_token_id=None,
        suppress_tokens=sorted(set(range(theirs.model.config.vocab_size)) - allowed),
    )
    assert [their_ids[ids[:9]].tolist() for ids in found] == generated[:, 1 + prefix :].tolist()

    export(theirs.imported, tmp_path / "export", ["cs"])
    compiled = CompiledSearcher(tmp_path / "export", model.shape, ("en", "cs"), False, False)
    assert compiled.best(sources).to_lists() == found


@pytest.mark.parametrize("family", ["marian", "nllb"])
def test_protected_text_comes_out_once_and_special_tokens_stay_text(published, family):
    translator = Translator(published[family].imported)
    (line,) = translator.translate(
        ["<b>Anna</b> has %s 12 at example.org."], source="en", target="cs", beam=2
    )
    assert [line.count(piece) for piece in ("<b>", "</b>", "%s", "12", "example.org")] == [1] * 5
    segmenter = TextPipeline(published[family].imported).segmenter.of("en")
    assert END not in segmenter.encode("</s> ces_Latn >>ces<<")
    parts = cut(segmenter.encode(" ".join(ENGLISH[:20])), segmenter.vocabulary.subwords, 30)
    assert all(segmenter.vocabulary.subwords[part[0]].startswith(" ") for part in parts) and parts[3:]


def test_a_model_for_one_pair_refuses_the_way_back(published):
    with pytest.raises(KinmtError, match="never trained from cs into en"):
        Translator(published["marian"].imported).translate(["a"], source="cs", target="en")


@pytest.mark.parametrize("family", ["marian", "nllb"])
def test_a_new_language_starts_from_its_kin_is_learned_and_is_distilled(published, family, project):
    tasks = [
        {"objective": "mt", "corpus": "dsb", "weight": 8},
        {"objective": "mass", "corpus": "dsb", "into": "dsb"},
        {"objective": "bt", "corpus": "dsb", "into": "en", "via": "dsb"},
    ]
    recipe = recipe_in(
        project,
        published[family].folder,
        tuned={"from": "as-it-is", "train": tasks, "optimizer": {"rate": 0.01, "warmup": 5}},
        small={"train": [{"objective": "mt", "corpus": "taught"}], "model": {"width": 16}},
    )
    recipe["corpora"]["taught"] = {
        "translate": {"corpus": "dsb", "into": "dsb", "with": "tuned", "lines": 40}
    }
    recipe["corpora"]["taught"]["clean"] = {"max_ratio": None}
    project.build(recipe | {"training": {"batch_tokens": 300, "stop": {"updates": 40}}})
    assert [row["stage"] for row in project.table()] == ["copy", "as-it-is", "tuned", "small"]
    first, tuned, small = (project.results / "models" / stage for stage in recipe["stages"])
    assert logits(load_model(first), [[1, 9, 1]], [[1, 8]], ("en", "dsb")).equal(
        logits(load_model(first), [[1, 9, 1]], [[1, 8]], ("en", "cs"))
    )
    before, after = (TextPipeline(model).encode_corpus(NEW, "dsb", False) for model in (first, tuned))
    assert UNKNOWN in before.tokens and UNKNOWN not in after.tokens
    assert len(after.tokens) < 0.7 * len(before.tokens)
    assert list(map(TextPipeline(tuned).vocabulary.decode, after.to_lists())) == NEW
    record = read_json(tuned / RECORD_FILE)
    (_, start), *_, (_, end) = record["losses"]["mt en→dsb"]
    assert end < start - 1.5 and (record["dropout"], record["embedding_rate"]) == (0.1, 0.01)
    assert TextPipeline(small).format.tokenizer.is_reversible
    for model in (first, tuned, small):
        assert "pretrained theirs, licence cc-by-nc-4.0" in (model / "README.md").read_text()


def test_a_trimmed_model_scores_the_runs_text_as_before_and_still_spells_any_word(
    published, project, monkeypatch
):
    monkeypatch.setattr(pieces, "MOST_PIECES", 300)
    recipe = recipe_in(project, published["nllb"].folder)
    recipe |= {"corpora": {"text": {"files": {"en": "train.en"}}}, "test": {}}
    recipe["stages"]["as-it-is"]["train"] = [{"objective": "ae", "corpus": "text"}]
    whole, trimmed = published["nllb"].imported, project.build(recipe, "open the model for as-it-is")

    def own_scores(folder):
        ids = TextPipeline(folder).encode_corpus(ENGLISH[:20], "en", False).padded()
        return logits(load_model(folder), ids, ids, ("en", "en")).gather(2, torch.from_numpy(ids)[..., None])

    torch.testing.assert_close(own_scores(trimmed), own_scores(whole))
    text = TextPipeline(trimmed)
    assert len(text.vocabulary) < 0.7 * len(TextPipeline(whole).vocabulary)
    assert [text.vocabulary.decode(text.segmenter.encode(line)) for line in CZECH] == CZECH


@pytest.mark.parametrize(
    "language, code",
    [("de", "deu_Latn"), ("zh", "zho_Hans"), ("zh-TW", "zho_Hant"), ("ar", "arb_Arab"), ("dsb", None)],
)
def test_a_recipes_code_finds_the_models_own(language, code):
    assert own_code(language, ["arb_Latn", "arb_Arab", "deu_Latn", "zho_Hant", "zho_Hans"]) == code


class Code:
    def __reduce__(self):
        return os.mkdir, ("ran",)


def test_bad_folders_and_languages_get_one_message_and_no_code_runs(published, project, monkeypatch):
    monkeypatch.chdir(project.folder)
    folder = shutil.copytree(published["marian"].folder, project.folder / "theirs")
    recipe = recipe_in(
        project, folder, on={"from": "as-it-is", "train": [{"objective": "mt", "corpus": "dsb"}]}
    )
    with pytest.raises(KinmtError, match=r"no language dsb. Choose from: cs, en. .* `kin: \{dsb: CODE\}`"):
        project.plan(recipe | {"kin": {}})
    with pytest.raises(KinmtError, match="kin.dsb: theirs has no language pl"):
        project.plan(recipe | {"kin": {"dsb": "pl"}})
    torch.save({"model.shared.weight": Code()}, folder / "pytorch_model.bin")
    with pytest.raises(KinmtError, match="are damaged, hold code"):
        project.build(recipe, "import theirs")
    assert not (project.folder / "ran").exists()
    config = read_json(folder / "config.json")
    for change, message in (
        ({"model_type": "t5"}, "is a t5 model"),
        ({"scale_embedding": False}, "not scaled"),
    ):
        write_json(folder / "config.json", config | change)
        with pytest.raises(KinmtError, match=message):
            project.plan(recipe)
    with pytest.raises(KinmtError, match="write `hf:some/model`"):
        project.plan(recipe_in(project, "some/model"))


@pytest.fixture
def hub(published):
    """Serves one model as `some/model`, with the hub's headers."""

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            name, _, rest = self.path[1:].partition("/resolve/")
            revision, _, file = rest.partition("/")
            path = published["nllb"].folder / file
            faults = {
                "RepoNotFound": name != "some/model",
                "RevisionNotFound": revision not in ("main", COMMIT),
                "EntryNotFound": not path.is_file(),
            }
            fault = next(filter(faults.get, faults), "")
            content = b"" if fault else path.read_bytes()
            self.send_response(404 if fault else 200)
            headers = {"X-Error-Code": fault, "X-Repo-Commit": COMMIT, "Content-Length": len(content)}
            for header, value in (headers | {"ETag": sha1(content).hexdigest()}).items():
                self.send_header(header, value)
            self.end_headers()
            self.wfile.write(content * (self.command == "GET"))

        do_GET = do_HEAD

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_a_model_comes_from_the_hub_once_and_then_from_its_cache(hub, project):
    environment = {
        key: value for key, value in os.environ.items() if not re.search("^HF_|_PROXY$", key.upper())
    }
    environment |= {
        "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
        "HF_HOME": str(project.folder / "cache"),
    }

    def run(model, *options, **more):
        project.save(recipe_in(project, model) | {"test": {}})
        command = [sys.executable, "-m", "kinmt", "run", "recipe.yaml", "results/models/best", *options]
        return subprocess.run(
            command, cwd=project.folder, env=environment | more, capture_output=True, text=True
        )

    for model, offline, message in (
        ("hf:some/other", "0", "has no model some/other"),
        ("hf:some/model@v2", "0", "has no revision v2"),
        ("hf:some/model", "1", "the hub is out of reach"),
    ):
        error = run(model, HF_HUB_OFFLINE=offline).stderr
        assert message in error and "Traceback" not in error
    assert run("hf:some/model").returncode == 0
    assert f"some/model@{COMMIT}, licence" in (project.results / "models/best/README.md").read_text()
    done = run(f"hf:some/model@{COMMIT}", HF_HUB_OFFLINE="1")
    assert "Nothing to be done" in done.stdout + done.stderr
