"""Embedding models behind one small protocol, and the one that ships: MiniLM, run locally with ONNX."""

import os
from collections.abc import Sequence
from functools import cache
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from lorepath.errors import ModelError

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
FOLDER_VARIABLE = "LOREPATH_MODEL_FOLDER"
_FILES = ("onnx/model.onnx", "tokenizer.json")
_MAX_TOKENS = 256
_BATCH = 32


class Embedder(Protocol):
    name: str
    """Stored with each vector, so that those of two models are never compared."""
    size: int

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """One row of unit length for each text."""


class MiniLM:
    name = "all-MiniLM-L6-v2"
    size = 384

    def __init__(self, model: str, tokenizer: str) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        onnxruntime.disable_telemetry_events()
        self._session = onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"])
        loaded: Any = Tokenizer.from_file(tokenizer)
        self._tokenizer = loaded.compile() if hasattr(loaded, "compile") else loaded  # tokenizers 1.0 added a step.

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        encoded = [[each for each in self._tokenizer.encode(text[:2000]).ids if each][:_MAX_TOKENS] for text in texts]
        vectors = np.zeros((len(texts), self.size), np.float32)
        # Texts of like length go together, so that little of a batch is padding.
        order = sorted(range(len(texts)), key=lambda each: len(encoded[each]))
        for start in range(0, len(order), _BATCH):
            batch = order[start : start + _BATCH]
            ids = np.zeros((len(batch), len(encoded[batch[-1]])), np.int64)
            for row, each in enumerate(batch):
                ids[row, : len(encoded[each])] = encoded[each]
            mask = (ids > 0).astype(np.int64)
            hidden = self._session.run(None, {"input_ids": ids, "attention_mask": mask, "token_type_ids": ids * 0})[0]
            pooled = (hidden * mask[:, :, None]).sum(axis=1)
            vectors[batch] = pooled / np.maximum(np.linalg.norm(pooled, axis=1, keepdims=True), 1e-9)
        return vectors


def load(*, download: bool) -> Embedder:
    """Raises `ModelError`. Only `ingest` downloads; reading uses what is there."""
    try:
        return _minilm(*(_locate(name, download) for name in _FILES))
    except ImportError as error:
        raise ModelError(
            "Embeddings need the `semantic` extra: pip install '.[semantic]' in Lorepath's folder."
        ) from error
    except Exception as error:  # The hub and the runtime each have their own errors, with no common base.
        how = (
            "could not be downloaded or loaded" if download else "is not on this machine; `lorepath ingest` fetches it"
        )
        raise ModelError(f"The embedding model {REPOSITORY} {how} ({type(error).__name__}).") from error


_minilm = cache(MiniLM)


def _locate(name: str, download: bool) -> str:
    if folder := os.environ.get(FOLDER_VARIABLE):
        return os.path.join(folder, name)
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if isinstance(path := try_to_load_from_cache(REPOSITORY, name), str):
        return path
    if not download:
        raise FileNotFoundError(name)
    return str(hf_hub_download(REPOSITORY, name))
