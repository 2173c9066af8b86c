"""Model files from Hugging Face, downloaded on first use."""

import os
import time
from contextlib import suppress
from pathlib import Path

from curator.errors import ModelUnavailable

# Offline, every command would otherwise wait for the same failure.
RETRY_SECONDS = 300


def model_file(model: str, name: str, failed_mark: Path) -> Path:
    """The file in a local folder named `model`, in the Hugging Face cache, or downloaded into that cache."""
    if os.path.isabs(folder := os.path.expanduser(model)):
        if not Path(folder, name).is_file():
            raise ModelUnavailable(f"{Path(folder, name)} does not exist.", "Correct embeddings.model.")
        return Path(folder, name)
    return _cached(model, name) or _download(model, name, failed_mark)


def _cached(model: str, name: str) -> Path | None:
    """Importing huggingface_hub takes longer than loading the model, so look in its cache directly."""
    caches = os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    hub = os.environ.get("HF_HUB_CACHE") or f"{os.environ.get('HF_HOME') or f'{caches}/huggingface'}/hub"
    repository = Path(hub).expanduser() / f"models--{model.replace('/', '--')}"
    with suppress(OSError):
        if (path := repository / "snapshots" / (repository / "refs/main").read_text().strip() / name).is_file():
            return path
    return None


def _download(model: str, name: str, failed_mark: Path) -> Path:
    unavailable = ModelUnavailable(
        f"The model {model} could not be downloaded.", "It is tried again later, when huggingface.co can be reached."
    )
    attempt = repr([model, *(os.environ.get(v) for v in ("HF_HOME", "HF_ENDPOINT", "HF_HUB_OFFLINE"))])
    with suppress(OSError):
        if failed_mark.read_text() == attempt and time.time() - failed_mark.stat().st_mtime < RETRY_SECONDS:
            raise unavailable
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(model, name))
    except Exception as error:  # The client lets its HTTP library's errors through; all mean "not now".
        with suppress(OSError):
            failed_mark.write_text(attempt)
        raise unavailable from error
