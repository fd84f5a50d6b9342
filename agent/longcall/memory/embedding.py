"""Sentence embeddings from MiniLM, shared by every call."""

import atexit
import logging
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from longcall.errors import LongcallError
from longcall.models import fetch

logger = logging.getLogger(__name__)

Vector = NDArray[np.float32]
Embed = Callable[[str], Vector]

_MODEL = "Xenova/all-MiniLM-L6-v2"
_loading = threading.Lock()
# onnxruntime aborts the process if Python shuts down while a daemon thread is inside it. So the exit waits
# for a model that is being opened, though not for a download.
_opening = threading.Lock()
atexit.register(_opening.acquire)


def load_embedder() -> Embed | None:
    """Blocks on first use. None when the model cannot be had: a call goes on with keyword search."""
    with _loading:
        return _load()


@cache
def _load() -> Embed | None:
    try:
        vocabulary, weights = fetch(_MODEL, "tokenizer.json"), fetch(_MODEL, "onnx/model_quantized.onnx")
    except LongcallError as error:
        logger.warning("recall uses keywords alone: %s", error)
        return None
    with _opening:
        return _open(vocabulary, weights)


def _open(vocabulary: Path, weights: Path) -> Embed:
    import onnxruntime
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(vocabulary))
    tokenizer.enable_truncation(96)
    tokenizer.no_padding()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])

    def embed(text: str) -> Vector:
        ids = np.array([tokenizer.encode(text[:1000]).ids])
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        mean = session.run(None, inputs)[0][0].mean(axis=0)
        vector: Vector = mean / np.linalg.norm(mean)
        return vector

    return embed
