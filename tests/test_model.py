import json
import shutil

import pytest
import torch
from helpers import DESIGNS, logits, random_model, random_sentences
from safetensors.torch import load_file, save_file

from kinmt import KinmtError
from kinmt.model.config import CONFIG_FILE
from kinmt.model.folder import WEIGHTS_FILE, load_model

SOURCE, TARGET = random_sentences([5, 9]).padded(), random_sentences([6, 6], seed=1).padded()


def test_a_later_token_leaves_earlier_logits_alone():
    model, changed = random_model(), TARGET.copy()
    changed[:, 4] = 4 + (changed[:, 4] == 4)
    before, after = logits(model, SOURCE, TARGET), logits(model, SOURCE, changed)
    assert torch.equal(before[:, :4], after[:, :4])
    assert not torch.allclose(before[:, 4], after[:, 4])


def test_padding_changes_nothing():
    model = random_model()
    alone = logits(model, SOURCE[:1, :7], TARGET[:1])
    torch.testing.assert_close(logits(model, SOURCE, TARGET)[:1], alone, atol=1e-4, rtol=0)


@pytest.mark.parametrize("design", DESIGNS)
@torch.no_grad()
def test_cached_steps_equal_one_pass(design):
    model, target, languages = random_model(**design), torch.from_numpy(TARGET), ("de", "hsb")
    memories = model.encode(torch.from_numpy(SOURCE), languages)
    cache = torch.empty(2, target.shape[1], 2, 2, 32)
    contexts = model.input_context(languages, 1, slice(None))
    steps = [
        model.decode_step(target[:, step], contexts[step], memories, list(cache[:, : step + 1]))
        for step in range(target.shape[1])
    ]
    torch.testing.assert_close(
        torch.stack(steps), model.decode(target, languages, memories), atol=1e-4, rtol=0
    )


@pytest.mark.parametrize("design", DESIGNS)
def test_the_target_language_changes_the_output(design):
    model = random_model(**design)
    assert not torch.allclose(
        logits(model, SOURCE, TARGET), logits(model, SOURCE, TARGET, ("de", "de")), atol=1e-3
    )


@pytest.mark.parametrize("languages", [["hsb", "de"], ["hsb"], ["dsb", "cs", "de"]])
def test_languages_keep_their_embeddings_by_name(languages):
    model = random_model()
    before = logits(model, SOURCE, TARGET)
    model.add_languages(languages)
    assert set(model.languages) == {"de", "hsb", *languages}
    assert torch.equal(logits(model, SOURCE, TARGET), before)


@pytest.fixture
def copied(toy_model, tmp_path):
    return shutil.copytree(toy_model, tmp_path / "copy")


def test_a_missing_weight_is_an_error(copied):
    weights = load_file(copied / WEIGHTS_FILE)
    del weights["output_bias"]
    save_file(weights, copied / "fewer")
    (copied / "fewer").replace(copied / WEIGHTS_FILE)
    with pytest.raises(KinmtError, match="damaged.*output_bias"):
        load_model(copied)


def test_a_newer_format_is_refused(copied):
    (copied / CONFIG_FILE).write_text(json.dumps({"format_version": 999}))
    with pytest.raises(KinmtError, match="Upgrade kinmt"):
        load_model(copied)


def test_a_model_folder_holds_no_pickle_and_no_links(toy_model):
    files = [path for path in toy_model.iterdir() if not path.name.startswith(".")]
    assert {path.suffix for path in files} == {".safetensors", ".json", ".codes", ".md", ".npy"}
    assert not any(path.is_symlink() for path in files)
