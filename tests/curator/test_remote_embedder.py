import time

import pytest

from curator.config import EmbeddingsConfig
from curator.errors import ModelUnavailable
from curator.index.remote_embedder import RemoteEmbedder
from tests.support.loopback import Loopback


class Ollama(Loopback):
    """Gives its refusals first. A vector tells how long its text was."""

    def __init__(self, *refusals, longest=4000, status=400):
        self.refusals, self.longest, self.status, self.times = list(refusals), longest, status, []
        super().__init__()
        self.embed = RemoteEmbedder(EmbeddingsConfig("ollama", url=self.url)).embed

    def handle(self, method, path, headers, body):
        self.times.append(time.monotonic())
        if self.refusals:
            return self.refusals.pop(0)
        if max(map(len, body["input"])) > self.longest:
            return self.status, {"error": "the input length exceeds the context length"}, {}
        return 200, {"embeddings": [[len(text), 1] for text in body["input"]]}, {}


def test_it_waits_as_long_as_it_is_told():
    with Ollama((429, {}, {"Retry-After": "1"})) as server:
        server.embed(["a"])
    assert server.times[1] - server.times[0] >= 1


@pytest.mark.parametrize(
    ("body", "headers"),
    [
        ({}, {"Retry-After": "3600"}),
        ({}, {"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"}),
        ({"error": {"message": "Quota.", "details": [{"retryDelay": "59s"}]}}, {}),
    ],
)
def test_a_long_pause_is_kept_without_making_anybody_wait(body, headers):
    with Ollama((429, body, headers)) as server:
        for _ in range(2):
            with pytest.raises(ModelUnavailable, match="try again in"):
                server.embed(["a"])
    assert len(server.times) == 1


@pytest.mark.parametrize("body", [{"error": "pull it first"}, {"error": {"message": "pull it first"}}, "pull it first"])
def test_the_providers_message_is_passed_on(body):
    with Ollama((404, body, {})) as server, pytest.raises(ModelUnavailable, match="404: pull it first"):
        server.embed(["a"])


@pytest.mark.parametrize("status", [400, 500])
def test_one_long_text_is_cut_and_costs_the_others_nothing(status):
    with Ollama(longest=600, status=status) as server:
        vectors = server.embed(["a" * 500, "b" * 3200, "c"])
    assert [round(x / y) for x, y in vectors] == [500, 400, 1]
