import pytest

from tests.support.browser import Api, forget_the_global, furnish
from tests.support.sandbox import Sandbox


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A furnished store behind the HTTP side, for all the tests of a file."""
    box = Sandbox(tmp_path_factory.mktemp("site"))
    furnish(box)
    forget_the_global(box)
    yield box, Api(box)
    box.close()


@pytest.fixture
def api(site):
    return site[1]
