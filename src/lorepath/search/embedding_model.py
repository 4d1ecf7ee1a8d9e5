"""The embedding model: MiniLM, run locally with ONNX, from files of one pinned revision."""

import json
import os
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lorepath.core.errors import ModelError

REPOSITORY, REVISION = "Xenova/all-MiniLM-L6-v2", "751bff37182d3f1213fa05d7196b954e230abad9"
FOLDER_VARIABLE = "LOREPATH_MODEL_FOLDER"
SIZE = 384
# The first is the one to download. Their vectors agree to a cosine of 0.99, so either serves if it is already here.
_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx")
_TOKENIZER = ("tokenizer.json",)
_MAX_TOKENS, _MAX_CHARS = 256, 4000
_END_OF_LATIN = "\u0250"
# Trailers, addresses, hashes and Markdown's marks cost the model many tokens, and mean nothing to it.
_MEANINGLESS = re.compile(
    r"^[A-Z][a-z]+(?:-[A-Za-z]+)+: (?:\S+|.*<\S+@\S+>)$|https?://\S+|\b(?=[a-f]*\d)[0-9a-f]{7,}\b"
    r"|[`*#>|\u2500-\u257f]+|[-=_]{3,}|^ *- ",
    re.MULTILINE,
)


class MiniLM:
    """The all-MiniLM-L6-v2 model, run locally with ONNX."""

    def __init__(self, model: str, tokenizer: str) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # A caller that wants more cores embeds several texts at once.
        self._session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        # The file asks for every text to be cut or padded to 128 tokens, which is half of what the model reads.
        described = json.loads(Path(tokenizer).read_bytes()) | {"truncation": None, "padding": None}
        loaded: Any = Tokenizer.from_str(json.dumps(described))
        self._tokenizer = loaded.compile() if hasattr(loaded, "compile") else loaded  # tokenizers 1.0 added a step.

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Return one row of unit length for each text."""
        # One at a time: quantised weights scale by the whole batch, which would make a vector depend on its company.
        return np.array([self.vector_of(text[:_MAX_CHARS]) for text in texts], np.float32).reshape(-1, SIZE)

    def vector_of(self, text: str) -> NDArray[np.float32]:
        *tokens, end = self._tokenizer.encode(text.encode(errors="replace").decode()).ids
        ids = np.array([[*tokens[: _MAX_TOKENS - 1], end]], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        pooled = self._session.run(None, inputs)[0][0].sum(axis=0)
        return np.asarray(pooled / max(np.linalg.norm(pooled), 1e-9), np.float32)


def readable(text: str) -> str:
    """Return the text without the parts that mean nothing to the model."""
    return " ".join(_MEANINGLESS.sub(" ", text[:_MAX_CHARS]).split())


def can_read(text: str) -> bool:
    """Tell whether the text is mostly in the Latin alphabet. To this model, all texts in another script are alike."""
    letters = [each for each in text if each.isalpha()]
    return 2 * sum(each < _END_OF_LATIN for each in letters) > len(letters)


def load(*, download: bool) -> MiniLM:
    """Load the model, or raise `ModelError`. Only `ingest` and `semantic` download it."""
    try:
        return _minilm(_locate(_WEIGHTS, download), _locate(_TOKENIZER, download))
    except ImportError as error:
        raise ModelError(
            "Embeddings need the `semantic` extra: pip install '.[semantic]' in Lorepath's folder."
        ) from error
    except Exception as error:  # The hub and the runtime each have their own errors, with no common base.
        how = (
            "could not be downloaded or loaded" if download else "is not on this machine; `lorepath ingest` fetches it"
        )
        raise ModelError(f"The embedding model {REPOSITORY} {how} ({type(error).__name__}).") from error


def is_present() -> bool:
    """Tell whether the model's files are on this machine."""
    try:
        return all(os.path.isfile(_locate(names, download=False)) for names in (_WEIGHTS, _TOKENIZER))
    except (ImportError, FileNotFoundError):
        return False


_minilm = cache(MiniLM)


def _locate(names: Sequence[str], download: bool) -> str:
    """Return the first of these files that is on this machine."""
    if folder := os.environ.get(FOLDER_VARIABLE):
        paths = [os.path.join(folder, name) for name in names]
        return next(filter(os.path.exists, paths), paths[0])
    from huggingface_hub.constants import HF_HUB_CACHE

    # The hub's own look-up imports its whole HTTP client, which takes longer than loading the model.
    snapshot = Path(HF_HUB_CACHE, f"models--{REPOSITORY.replace('/', '--')}", "snapshots", REVISION)
    for name in names:
        if (snapshot / name).is_file():
            return str(snapshot / name)
    if not download:
        raise FileNotFoundError(names[0])
    from huggingface_hub import hf_hub_download

    return str(hf_hub_download(REPOSITORY, names[0], revision=REVISION))
