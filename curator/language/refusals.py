"""What a model service means when it refuses a request."""

import re
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime

# How Anthropic, OpenAI, llama.cpp, Ollama and Google say it.
_TOO_LONG = re.compile(r"prompt is too long|context[ _](length|size|window)|input token count", re.I)


def is_transient(status: int) -> bool:
    return status in (408, 409, 429) or status >= 500


def retry_after(header: str) -> float | None:
    """The seconds that a Retry-After header asks for."""
    with suppress(ValueError):
        return max(0.0, float(header))
    with suppress(ValueError, TypeError):
        return max(0.0, parsedate_to_datetime(header).timestamp() - time.time())
    return None


def is_too_long(error: str) -> bool:
    return bool(_TOO_LONG.search(error))
