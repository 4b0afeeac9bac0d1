"""This module runs a small ONNX embedding model, from a folder or by its Hugging Face name."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy
import onnxruntime
from tokenizers import Tokenizer

from moorline.errors import ModelError

_TOKENS = 256
_FILES = ("tokenizer.json", "onnx/model.onnx")


def _paths(name: str) -> list[str]:
    folder = Path(name).expanduser()
    if folder.is_absolute():
        return [
            str(folder / file if (folder / file).exists() else folder / Path(file).name)
            for file in _FILES
        ]
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    # Once the files are cached the hub is not asked again.
    cached = [try_to_load_from_cache(name, file) for file in _FILES]
    return [
        path if isinstance(path, str) else hf_hub_download(name, file)
        for path, file in zip(cached, _FILES, strict=True)
    ]


class OnnxEmbedder:
    def __init__(self, name: str) -> None:
        self.name = name
        try:
            tokenizer, model = _paths(name)
            settings = Tokenizer.from_file(tokenizer)
            settings.padding = settings.truncation = None
            self._tokenizer = settings.compile()
            self._session = onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"])
        except (
            Exception
        ) as error:  # all three libraries raise plain Exception subclasses of their own
            cause = (
                f"The embedding model {name} cannot be loaded: "
                f"{str(error).partition(chr(10))[0][:200]}"
            )
            raise ModelError(
                cause,
                "Name a model or an absolute folder that has tokenizer.json and onnx/model.onnx",
            ) from None

    def __call__(self, texts: Sequence[str]) -> list[list[float]]:
        """Pools by the mean, a text at a time, which with no padding is as fast on a CPU."""
        return [self._embed(text) for text in texts]

    def _embed(self, text: str) -> list[float]:
        tokens = self._tokenizer.encode(text).ids
        ids = numpy.array([tokens[:-1][: _TOKENS - 1] + tokens[-1:]], dtype=numpy.int64)
        inputs = {
            "input_ids": ids,
            "attention_mask": numpy.ones_like(ids),
            "token_type_ids": numpy.zeros_like(ids),
        }
        states = self._session.run(
            None, {item.name: inputs[item.name] for item in self._session.get_inputs()}
        )[0]
        return list(states[0].mean(axis=0).tolist())
