"""A budgeted search on Dask workers that are on other hosts, each a network namespace of its own.

The namespaces are linked only to each other. Every server binds 127.0.0.1 within its own, and
that host forwards to it what arrives on its links. It needs root, iproute2 and nftables.
"""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest

from tests.support import environment, kill_all, wait_until

pytestmark = pytest.mark.skipif(
    os.geteuid() != 0 or not (shutil.which("ip") and shutil.which("nft")),
    reason="needs root, ip and nft",
)

BUDGET = 20
SEARCH = (
    *("-m", "runner", "dataset=digits", "model=logreg", "C=tag(log,interval(0.1,1000))"),
    *("search=random", f"search.budget={BUDGET}", "split.repeats=4", "tracking=none", "--json"),
    *("engine=dask", "engine.address=tcp://127.0.0.1:8786"),
)
QUIET = ("--no-dashboard", "--dashboard-address", "127.0.0.1:0")
FORWARD = (
    "add table ip hosts; add chain ip hosts incoming { type nat hook prerouting priority 0; }; "
    "add rule ip hosts incoming dnat to 127.0.0.1"
)
COUNT_WORKERS = (
    "import distributed; distributed.Client('tcp://127.0.0.1:8786').wait_for_workers(2, timeout=90)"
)


class Host:
    def __init__(self, name, stack, folder):
        self.name, self._stack, self.folder = f"runner-{os.getpid()}-{name}", stack, folder / name
        self.folder.mkdir()
        if subprocess.run(["ip", "netns", "add", self.name]).returncode:
            pytest.skip("this machine allows no network namespace")
        stack.callback(subprocess.run, ["ip", "netns", "delete", self.name])
        self.run("ip", "link", "set", "lo", "up")
        self.run("sh", "-c", "echo 1 >/proc/sys/net/ipv4/conf/all/route_localnet")
        self.run("nft", FORWARD)

    def run(self, *words):
        subprocess.run(["ip", "netns", "exec", self.name, *words], check=True)

    def python(self, *words, **streams):
        command = ["ip", "netns", "exec", self.name, sys.executable, *words]
        process = subprocess.Popen(command, cwd=self.folder, env=environment(), **streams)
        self._stack.callback(kill_all, process)
        return process


def join(coordinator, host, number):
    """Link a host to the coordinator's, and start a worker on it."""
    link, network = f"link{number}", f"10.77.{number}"
    coordinator.run("ip", "link", "add", link, "type", "veth", "peer", "uplink", "netns", host.name)
    for side, device, last in (coordinator, link, 1), (host, "uplink", 2):
        side.run("ip", "address", "add", f"{network}.{last}/24", "dev", device)
        side.run("ip", "link", "set", device, "up")
    return host.python(
        *("-m", "distributed.cli.dask_worker", f"tcp://{network}.1:8786", *QUIET),
        *(
            "--listen-address",
            "tcp://127.0.0.1:9000",
            "--contact-address",
            f"tcp://{network}.2:9000",
        ),
        *("--nthreads", "1", "--no-nanny"),
    )


@pytest.mark.parametrize("fault", ["one host is cut off", "all workers die"])
def test_the_search_answers_within_its_budget(tmp_path, fault):
    with ExitStack() as stack:
        coordinator, *hosts = (Host(name, stack, tmp_path) for name in "abc")
        coordinator.python("-m", "distributed.cli.dask_scheduler", "--host", "127.0.0.1", *QUIET)
        workers = [join(coordinator, host, number) for number, host in enumerate(hosts, 1)]
        assert coordinator.python("-c", COUNT_WORKERS).wait() == 0

        search = coordinator.python(*SEARCH, stdout=subprocess.PIPE)
        wait_until(lambda: len(list(coordinator.folder.rglob("*.entry"))) >= 8)
        start, before = time.monotonic(), len(list(coordinator.folder.rglob("*.entry")))
        if fault == "one host is cut off":
            hosts[0].run("ip", "link", "set", "uplink", "down")
        else:
            for worker in workers:
                worker.kill()
        run = json.loads(search.communicate(timeout=120)[0])

    assert (search.returncode, bool(run["problems"][0]["saved_model"])) == (0, True)
    assert time.monotonic() - start < 2 * BUDGET
    if fault == "one host is cut off":
        assert run["fitted"] > before + 20  # the other host went on
