"""Loading an ONNX text model."""

import os
from pathlib import Path
from typing import Any

from curator.errors import ModelUnavailable


def open_model(vocabulary: Path, weights: Path, max_tokens: int) -> tuple[Any, Any]:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime
    from tokenizers import Tokenizer, Truncation

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # More threads cost more CPU than they save time on short texts.
    options.enable_cpu_mem_arena = False
    options.log_severity_level = 4
    try:
        tokenizer = Tokenizer.from_file(vocabulary)
        tokenizer.padding, tokenizer.truncation = None, Truncation(max_tokens)
        return tokenizer.compile(), onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # Both libraries raise direct subclasses of Exception for a damaged file.
        raise ModelUnavailable(f"{weights} cannot be loaded.", "Delete its folder to download it again.") from error
