"""Running Jobs on dask.distributed. Workers get the data and the user's code over the network."""

import logging
import pickle
import queue
import sys
import threading
import time
import uuid
import warnings
from collections.abc import Callable, Collection, Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from importlib.machinery import ModuleSpec
from itertools import islice
from typing import Any

import cloudpickle
import dask
import distributed
from threadpoolctl import threadpool_limits

from runner._config.experiment import Engine
from runner._data.dataset import Dataset
from runner._digest import code_digest
from runner._errors import ConfigError, RunnerError
from runner._execution.dask_code import CodeSender
from runner._execution.evaluate import evaluate
from runner._execution.job import Job, Result
from runner._execution.local_engine import Task
from runner._execution.plan import code_versions
from runner._models.base import Model
from runner._observer import Observer
from runner._threads import thread_budget
from runner._version import __version__

_CONNECT_SECONDS = 5
_IN_FLIGHT = 2_000
_GRACE_SECONDS = 1.0  # past a round's time, for its last results to arrive
_PATIENCE_SECONDS = 20  # without any worker
_SILENT_SECONDS = 3  # without a heartbeat, after which a worker's Jobs are also given to others
_COMPILING_SECONDS = 120
_SAME_INSTALL = "Install the same versions on every machine of the cluster, and restart it."


class _Supplies(distributed.WorkerPlugin):
    """The scheduler sends a plugin once to each worker, also to one that joins or restarts.

    Scattered data, by contrast, would be lost with the worker that held it.
    """

    def __init__(self, datasets: Mapping[str, Dataset]) -> None:
        self.datasets = datasets

    def setup(self, worker: Any) -> None:
        self.limits = threadpool_limits(1)  # Dask already runs one Job on each core

    def teardown(self, worker: Any) -> None:
        self.limits.restore_original_limits()


@contextmanager
def dask_cluster(
    datasets: Sequence[Dataset], engine: Engine, observer: Observer
) -> Iterator["Cluster"]:
    """A Cluster whose workers hold these Datasets."""
    supplies = f"tabular-runner-{uuid.uuid4().hex}"
    with _connected(engine) as client:
        cluster = Cluster(client, supplies, CodeSender(client) if engine.address else None)
        try:
            _check_installs(client)
            if not client.nthreads():
                observer.note("The Dask scheduler has no workers yet. Waiting for one.")
                client.wait_for_workers(1)
                _check_installs(client)
            by_fingerprint = {dataset.fingerprint: dataset for dataset in datasets}
            client.register_plugin(_Supplies(by_fingerprint), name=supplies)
            yield cluster
        except (OSError, distributed.client.FutureCancelledError) as error:
            raise RunnerError(
                f"The Dask cluster was lost: {error}. Finished results are in the cache; run the "
                "same command again when it is back."
            ) from error
        finally:
            if cluster.code and client.status == "running":
                _unregister(client, [supplies, *cluster.code.plugins])


def _unregister(client: Any, plugins: Sequence[str]) -> None:
    """Take our plugins off the cluster, without waiting for a host that is cut off."""

    def unregister(name: str) -> None:
        with suppress(Exception):
            client.unregister_worker_plugin(name)

    threads = [threading.Thread(target=unregister, args=[name], daemon=True) for name in plugins]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(_GRACE_SECONDS)


@dataclass
class Cluster:
    """Runs Jobs on Dask. `code` sends the user's modules, which local workers have already."""

    client: Any
    supplies: str
    code: CodeSender | None
    _answering: list[str] | None = None  # the workers to prefer, while some others are silent

    def workers(self) -> int:
        """How many Jobs can run at once."""
        return int(sum(self.client.nthreads().values()))

    def load(self, models: Collection[Model]) -> None:
        """Have every worker load or compile our own models, as far as it answers in time."""
        ours = [model for model in models if model.kernels]
        futures = [
            self.client.submit(
                model.prepare, str, workers=[address], allow_other_workers=True, pure=False
            )
            for model in ours
            for address in self._answering or self.client.nthreads()
        ]
        deadline = time.monotonic() + _COMPILING_SECONDS
        while waiting := {future.key for future in futures if not future.done()}:
            if waiting <= self._stranded() or time.monotonic() > deadline:
                return
            time.sleep(0.1)

    def run(self, tasks: Sequence[Task]) -> Generator[tuple[int, list[Result]]]:
        """Yield each task's position and Results as it finishes, until the round's time is up."""
        if self.code:
            self.code.send(candidate for _, job in tasks for candidate in job.candidates)
        versions = {model: code_versions(model) for model in {job.model for _, job in tasks}}
        waiting = iter(range(len(tasks)))
        running: dict[Any, int] = {}  # each future's position
        finished: queue.SimpleQueue[Any] = queue.SimpleQueue()

        def submit(position: int) -> None:
            dataset, job = tasks[position]
            call = _Call(self.supplies, dataset.fingerprint, job, versions[job.model])
            future = self.client.submit(
                call,
                key=f"job-{uuid.uuid4().hex}",
                workers=self._answering,
                allow_other_workers=self._answering is not None,
            )
            running[future] = position
            future.add_done_callback(finished.put)

        # By this machine's clock alone, so that a host that is cut off holds nothing up.
        deadline = time.monotonic() + max(job.seconds for _, job in tasks) + _GRACE_SECONDS
        staffed, pending, repeated = time.monotonic(), set(range(len(tasks))), set[Any]()
        try:
            while pending and time.monotonic() <= deadline:
                for position in islice(waiting, max(_IN_FLIGHT - len(running), 0)):
                    submit(position)
                try:
                    future = finished.get(timeout=_GRACE_SECONDS / 2)
                except queue.Empty:
                    staffed, stranded = self._last_staffed(staffed), self._stranded()
                    # The worker may only be busy, so whichever copy ends first is taken.
                    for future, position in list(running.items()):
                        if future.key in stranded and position in pending - repeated:
                            repeated.add(position)
                            submit(position)
                    continue
                position, staffed = running.pop(future), time.monotonic()
                if position in pending:
                    pending.remove(position)
                    yield position, _results_of(future, tasks[position][1])
        finally:
            for future in running:
                future.release()

    def _stranded(self) -> set[str]:
        """The keys of the tasks that silent workers hold, if there are other workers."""

        def ask(dask_scheduler: Any) -> dict[str, tuple[float, list[str]]]:
            # Nested, so that it travels whole. It reads the scheduler's clock alone.
            return {
                address: (time.time() - worker.last_seen, [task.key for task in worker.processing])
                for address, worker in dask_scheduler.workers.items()
            }

        workers = self.client.run_on_scheduler(ask)
        patience = _SILENT_SECONDS + len(workers) / 50  # a large cluster's heart beats more slowly
        silent = {address for address, (seconds, _) in workers.items() if seconds > patience}
        self._answering = (sorted(workers.keys() - silent) or None) if silent else None
        return {key for address in silent for key in workers[address][1] if self._answering}

    def _last_staffed(self, before: float) -> float:
        """When the cluster last had a worker. Raises if that was too long ago."""
        if self.workers():
            return time.monotonic()
        if time.monotonic() - before > _PATIENCE_SECONDS:
            raise OSError(f"it has had no workers for {_PATIENCE_SECONDS} seconds")
        return before


def _results_of(future: Any, job: Job) -> list[Result]:
    try:
        return list(future.result())
    except distributed.KilledWorker:
        failure = Result(failure="It killed every worker that tried it. Give them more memory.")
        return [failure] * len(job.candidates)
    except ImportError as error:
        raise ConfigError(f"A Dask worker cannot load a job: {error}. {_SAME_INSTALL}") from error
    finally:
        future.release()


class _Call:
    """One Job as a callable, which Dask passes on without looking inside.

    The Job travels as bytes, since the scheduler may lack the classes in it.
    """

    def __init__(self, supplies: str, data: str, job: Job, versions: Mapping[str, str]) -> None:
        self.supplies, self.data, self.versions = supplies, data, versions
        self.job = cloudpickle.dumps(job)

    def __call__(self) -> list[Result]:
        worker, job = distributed.get_worker(), pickle.loads(self.job)
        # Results are cached under the coordinator's versions, and workers may join at any time.
        for name, found in code_versions(job.model).items():
            if found != self.versions.get(name):
                raise ConfigError(
                    f"The Dask worker {worker.address} has another version of {name}: {found}, "
                    f"against {self.versions.get(name)} here. {_SAME_INSTALL}"
                )
        supplies: Any = worker.plugins[self.supplies]
        job.model.prepare(str)  # a new worker's compiling is no part of the fit's time
        return evaluate(supplies.datasets[self.data], replace(job, keeps_fits=False), threads=1)


def _install_probe() -> Callable[[], str]:
    # Nested, so that it travels whole and runs where this package is absent or different.
    def installed() -> str:
        try:
            from runner._digest import code_digest
            from runner._version import __version__
        except ImportError:
            return "no tabular-runner"
        return f"tabular-runner version {__version__} (code {code_digest()[:8]})"

    return installed


def _check_installs(client: Any) -> None:
    ours = f"tabular-runner version {__version__} (code {code_digest()[:8]})"
    found = {f"worker {address}": text for address, text in client.run(_install_probe()).items()}
    found["scheduler"] = client.run_on_scheduler(_install_probe())
    for who, theirs in found.items():
        if theirs != ours:
            raise ConfigError(f"The Dask {who} has {theirs}, but this is {ours}. {_SAME_INSTALL}")


@contextmanager
def _connected(engine: Engine) -> Iterator[Any]:
    with ExitStack() as stack:
        stack.enter_context(warnings.catch_warnings())
        warnings.filterwarnings("ignore", module="distributed")
        logger = logging.getLogger("distributed")
        stack.callback(logger.setLevel, logger.level)
        logger.setLevel(logging.CRITICAL)
        if not engine.address:
            stack.enter_context(_script_hidden())
        where = engine.address or stack.enter_context(local_cluster(engine.workers))
        try:
            client = distributed.Client(where, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise ConfigError(
                f"Cannot reach a Dask scheduler at engine.address={engine.address}. Check that it "
                "is running, or leave engine.address out to start one on this machine."
            ) from error
        stack.callback(client.close, timeout=_CONNECT_SECONDS)
        yield client


@contextmanager
def _script_hidden() -> Iterator[None]:
    """Keep new workers from running the user's script, which without a main guard never ends.

    A spawned process imports the main module by its name, unless that is "__main__".
    """
    script = sys.modules["__main__"]
    before, script.__spec__ = getattr(script, "__spec__", None), ModuleSpec("__main__", None)
    try:
        yield
    finally:
        script.__spec__ = before


def local_cluster(workers: int | None) -> Any:
    """Start a Dask cluster of single-threaded workers on 127.0.0.1."""
    with dask.config.set({"logging.distributed": "critical"}):
        return distributed.LocalCluster(
            n_workers=thread_budget(workers),
            threads_per_worker=1,
            memory_limit=0,
            host="127.0.0.1",
            protocol="tcp",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            silence_logs=logging.CRITICAL,
        )
