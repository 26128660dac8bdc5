"""How many tasks run at once on four Dask workers, between the first task and the last."""

import tempfile

import distributed

import runner
from benchmarks.harness import Options, print_table
from benchmarks.public import public_tables
from runner._execution.dask_engine import local_cluster

WORKERS = 4
CASES = {
    "a grid": ["model=boost", "leaves=8,16,32,64", "split.repeats=10"],
    "`experiment=auto`, 30 s": ["experiment=auto", "search.budget=30"],
}


def tasks_at_once(client: distributed.Client, words: list[str], frame) -> float:
    address = f"engine.address={client.scheduler.address}"
    with tempfile.TemporaryDirectory() as folder, distributed.get_task_stream(client) as stream:
        runner.run(
            [*words, "engine=dask", address, "tracking=none", f"output_dir={folder}"], data=frame
        )
    spans = [
        (span["start"], span["stop"])
        for task in stream.data
        for span in task["startstops"]
        if str(task["key"]).startswith("job-")
    ]
    starts, stops = zip(*spans, strict=True)
    return (sum(stops) - sum(starts)) / (max(stops) - min(starts))


def main(options: Options) -> None:
    rows = []
    with local_cluster(WORKERS) as cluster, distributed.Client(cluster) as client:
        for table in public_tables(options.data, ("telco", "magic04")):
            frame, _ = table.held_back()
            target = f"dataset.target={table.target}"
            counts = [tasks_at_once(client, [*words, target], frame) for words in CASES.values()]
            rows.append([table.name, *(f"{count:.1f}" for count in counts)])
    print_table(f"Tasks at once on {WORKERS} workers", ["data", *CASES], rows)
