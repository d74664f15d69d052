import pytest
from distributed import Client

from coterie.distributed.scheduling import start_local_cluster


@pytest.fixture(scope="package")
def client():
    with start_local_cluster(2) as cluster, Client(cluster, set_as_default=False) as client:
        yield client
