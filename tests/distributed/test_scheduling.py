"""The local cluster is closed to the machine's other users."""

import socket
import ssl
import sys
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest
from distributed import Client

from coterie.distributed.scheduling import start_local_cluster


def list_listening_addresses(process):
    return {
        tuple(connection.laddr) for connection in process.net_connections() if connection.status == "LISTEN"
    }


def read_without_certificate(address):
    """Return the first byte of Dask's greeting, or nothing if the server refuses the connection."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    with (
        socket.create_connection(address, timeout=10) as connection,
        suppress(ssl.SSLError, ConnectionError),
        context.wrap_socket(connection) as tls_connection,
    ):
        return tls_connection.recv(1)
    return b""


@pytest.mark.skipif(sys.platform == "win32", reason="checks POSIX permissions")
def test_local_cluster_has_only_authenticated_ports_and_private_scratch_space():
    earlier_addresses = list_listening_addresses(psutil.Process())
    with start_local_cluster(1) as cluster, Client(cluster, set_as_default=False) as client:
        [nanny] = cluster.workers.values()
        urls = [urlsplit(url) for url in (cluster.scheduler.address, nanny.address, nanny.worker_address)]
        addresses = list_listening_addresses(psutil.Process()) - earlier_addresses
        addresses |= list_listening_addresses(psutil.Process(nanny.pid))
        assert addresses == {("127.0.0.1", url.port) for url in urls}
        assert {url.scheme for url in urls} == {"tls"}
        assert [read_without_certificate(address) for address in addresses] == [b""] * 3

        [worker_directory] = client.run(lambda dask_worker: dask_worker.local_directory).values()
        directories = (cluster.scheduler.local_directory, nanny.local_directory, worker_directory)
        [root] = {
            parent for path in directories for parent in Path(path).parents[:2] if "coterie-" in parent.name
        }
        assert all(Path(path).is_relative_to(root) for path in directories)
        assert root.stat().st_mode & 0o777 == 0o700
    assert not root.exists()
