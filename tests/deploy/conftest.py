import pytest

from tests.support.helm import ALL_VALUES, render
from tests.support.kubernetes import ApiServer, Namespace


@pytest.fixture(scope="session")
def everything():
    """What the chart renders with every part on."""
    return render(ALL_VALUES)


@pytest.fixture(scope="package")
def api_server(tmp_path_factory):
    with ApiServer(tmp_path_factory.mktemp("kubernetes")).running() as server:
        yield server


@pytest.fixture
def namespace(api_server):
    return Namespace(api_server)
