import pytest
from hypothesis import HealthCheck, settings

from tests.support.model_server import ModelServer
from tests.support.sandbox import Sandbox

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture
def box(tmp_path):
    sandbox = Sandbox(tmp_path)
    yield sandbox
    sandbox.close()


@pytest.fixture
def model(box):
    with ModelServer() as server:
        box.env |= server.environment(box)
        yield server
