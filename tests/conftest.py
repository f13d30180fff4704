"""A tiny system in the toy languages, trained once for all tests."""

import pytest
import torch
from helpers import TOY_RECIPE, Project

torch.set_num_threads(1)


@pytest.fixture(autouse=True)
def one_thread():
    """Other counts round differently."""
    yield
    torch.set_num_threads(1)


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture(scope="session")
def toy(tmp_path_factory):
    """English into qab and qaa, and back."""
    project = Project(tmp_path_factory.mktemp("toy"))
    project.build(TOY_RECIPE)
    return project


@pytest.fixture(scope="session")
def toy_model(toy):
    return toy.results / "models" / "best"


@pytest.fixture(scope="session")
def moses_model(tmp_path_factory):
    """Like those of formats 1 to 3, it has no markers and no conventions."""
    recipe = TOY_RECIPE | {"text": {"tokenizer": "moses", "subwords": {"size": 1200}}, "dev": {}, "test": {}}
    recipe["stages"] = {"base": TOY_RECIPE["stages"]["base"] | {"stop": {"updates": 300}}}
    return Project(tmp_path_factory.mktemp("moses")).build(recipe, "train base")
