"""A real llama.cpp server on loopback, with the small model that scripts/prepare builds."""

import socket
import subprocess
import urllib.request
from contextlib import contextmanager

from tests.support.sandbox import ROOT, eventually

SERVER = ROOT / ".tools/llama/bin/llama-server"
MODEL = ROOT / ".tools/llama/model.gguf"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def llama_server(context):
    """Gives its address."""
    port = free_port()
    options = ["--model", MODEL, "--host", "127.0.0.1", "--port", port, "--ctx-size", context, "--parallel", 1]
    options += ["--threads", 1, "--temp", 0]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([SERVER, *map(str, options)], env={}, **quiet) as process:
        try:
            eventually(lambda: _is_ready(port))
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.kill()


def _is_ready(port):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with direct.open(f"http://127.0.0.1:{port}/health", timeout=5):
            return True
    except OSError:
        return False
