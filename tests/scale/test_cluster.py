"""A real Dask scheduler with two workers on this machine, of which one is killed midway."""

import socket
import subprocess
import sys

import pytest

distributed = pytest.importorskip("distributed", reason="needs the cluster extra")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Gives the scheduler's address and its workers' processes, once there are two."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    address, processes = f"tcp://127.0.0.1:{port}", []

    def start(*arguments):
        local = "--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"
        command = [sys.executable, "-m", "dask", *arguments, *local]
        folder = tmp_path_factory.mktemp("dask")
        processes.append(subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL))

    def ready():
        while sum(process.poll() is None for process in processes[1:]) < 2:
            start("worker", address, "--nthreads", "1", "--no-nanny")
        with distributed.Client(address, timeout=120) as client:
            client.wait_for_workers(2, timeout=120)
        return address, [process for process in processes[1:] if process.poll() is None]

    start("scheduler", "--port", str(port))
    yield ready
    for process in processes:
        process.kill()
        process.wait()


@pytest.mark.parametrize("job", ["corpus", "train", "index"])
def test_a_cluster_that_loses_a_worker_gives_one_machines_output(
    cluster, many_files, toy, trained, started, meshmark, contents, tmp_path, job
):
    sign, *command = {
        "corpus": ("*/*/done.json", "corpus", "build", many_files, "--test", 0.1),
        "train": ("*/*/linear-*", "train", toy.train, "--mesh", toy.mesh, "--set=corpus.shard=100"),
        "index": ("there/*.jsonl", "index", many_files, "--model", trained),
    }[job]
    address, workers = cluster()
    process = started(tmp_path, sign, *command, "-o", tmp_path / "there", "--cluster", address)
    workers[0].kill()
    workers[0].wait()
    assert process.poll() is None
    messages = process.communicate(timeout=600)[1]
    assert process.returncode == 0, messages
    assert meshmark(*command, "-o", tmp_path / "here").returncode == 0
    assert contents(tmp_path / "there") == contents(tmp_path / "here")


def test_a_bad_address(many_files, meshmark, tmp_path):
    done = meshmark("corpus", "build", many_files, "-o", tmp_path / "c", "--cluster", "odd://x")
    assert done.returncode == 1 and "cannot reach a Dask scheduler" in done.stderr
    assert not list(tmp_path.iterdir())
