"""Connecting to a Dask cluster, or starting a local one that only this process can use."""

import logging
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from coterie.messages import InputError

CONNECT_TIMEOUT_SECONDS = 10


@contextmanager
def connect_client(scheduler: Any = None) -> Iterator[Any]:
    """Yield a client. `scheduler` is an address, a client to borrow, or None for a local cluster."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError('A table in parts needs Dask: pip install "coterie[dask]".', "no-dask") from None
    if isinstance(scheduler, Client):
        yield scheduler
    elif scheduler is None:
        with start_local_cluster() as cluster, Client(cluster, set_as_default=False) as client:
            yield client
    else:
        try:
            client = Client(scheduler, timeout=CONNECT_TIMEOUT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError) as error:
            raise InputError(f"No Dask scheduler answers at {scheduler}: {error}", "no-scheduler") from None
        with client:
            yield client


@contextmanager
def start_local_cluster(workers: int | None = None, memory: str = "auto") -> Iterator[Any]:
    """Start a cluster that the machine's other users can neither send work to nor read data from.

    Whoever can talk to a Dask port can run code, and loopback is open to every local user. So each port
    requires mutual TLS with a certificate that is generated for this cluster.
    """
    import dask
    from distributed import LocalCluster, Security
    from loky import cpu_count

    try:
        security = Security.temporary()
    except ImportError:
        raise InputError(
            'A local cluster needs the package cryptography: pip install "coterie[dask]".', "no-dask"
        ) from None
    no_routes: dict[str, Any] = {f"distributed.{node}.http.routes": [] for node in ("scheduler", "worker")}
    with (
        # Dask spills data to its scratch directory and puts that on `sys.path`. The default one is shared.
        tempfile.TemporaryDirectory(prefix="coterie-", ignore_cleanup_errors=True) as scratch_directory,
        dask.config.set(no_routes | {"temporary-directory": scratch_directory}),
        LocalCluster(
            n_workers=workers or cpu_count(),
            threads_per_worker=1,
            memory_limit=memory,
            host="127.0.0.1",
            scheduler_port=0,
            protocol="tls",
            security=security,
            preload=[__name__],
            dashboard_address=None,
            worker_dashboard_address=None,
            # Dask opens its HTTP ports even without a dashboard, by default on every interface.
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0", "preload": [__name__]},
            silence_logs=logging.CRITICAL,
        ) as cluster,
    ):
        yield cluster


def dask_setup(server: Any) -> None:
    """Close a scheduler's or worker's HTTP port, which has no authentication. Dask calls this on preload."""
    server.http_server.stop()


def map_jobs[T](client: Any, function: Callable[..., T], jobs: Sequence[Any], shared: Any) -> list[T]:
    """Return `function(job, shared)` for every job, in order. A job whose worker dies is retried."""
    from distributed import KilledWorker

    # A task's result can be recomputed after a worker is lost, which scattered data cannot.
    shared_future = client.submit(_OpaqueValue(shared).get_value, pure=False)
    futures = client.map(function, jobs, [shared_future] * len(jobs), pure=False)
    try:
        return client.gather(futures)
    except KilledWorker:
        raise InputError(
            "Workers died repeatedly on one part, most likely for lack of memory. Save the table in "
            "smaller parts, or give the workers more memory.",
            "worker-crashed",
        ) from None
    finally:
        client.cancel([*futures, shared_future])


class _OpaqueValue:
    """Keeps Dask from searching a large state for tasks and keys."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def get_value(self) -> Any:
        return self.value
