"""A tiny system in the toy languages, trained once for all tests."""

import pytest
import torch
from helpers import TOY_RECIPE, Project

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
