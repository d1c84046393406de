import pytest

from support import apiserver
from support.cluster import Cluster


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    with apiserver.serve(tmp_path_factory.mktemp("kubernetes")) as running:
        yield running


@pytest.fixture
def cluster(api, fleet):
    with Cluster(api, fleet) as members:
        yield members
