"""The real ONNX model. It is downloaded once into the temporary home folder."""

import os
import subprocess
import sys

import pytest

from tests.support.needs import require

pytest.importorskip("onnxruntime")

MODEL = "Xenova/all-MiniLM-L6-v2"


def test_the_model_loads_by_name_or_from_a_folder_and_finds_by_meaning(world, session):
    network = {
        k: v
        for k, v in os.environ.items()
        if k.startswith(("HF_HUB", "SSL_")) or k.upper().endswith(("_PROXY", "_CA_BUNDLE"))
    }
    fetch = (
        "from huggingface_hub import hf_hub_download as get; "
        f"print(get('{MODEL}', 'tokenizer.json'))"
    )
    done = subprocess.run(
        [sys.executable, "-c", fetch],
        env=world.env | network,
        capture_output=True,
        text=True,
        check=False,
    )
    require(done.returncode == 0, "huggingface.co cannot be reached")
    session.user("Customers get their money back within a month").agent(
        "The compiler warns about unused imports"
    ).save()
    world.run("note", "add", "Lunch", "We eat at noon.")
    assert world.hits("refund policy") == []
    for name, env in ((MODEL, network), (os.path.dirname(done.stdout.strip()), {})):
        world.policy(f'[embedding]\nmodel = "{name}"')
        world.run("sync", env=env)
        assert world.hits("refund policy")[0]["pointer"] == "h1"
        assert world.hits("midday meal")[0]["pointer"] == "n1"


def test_a_model_that_cannot_be_loaded_says_so(world):
    world.policy(f'[embedding]\nmodel = "{world.home}"')
    assert "cannot be loaded" in world.run("search", "x", status=1).stderr
