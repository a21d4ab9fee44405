"""The training loop: resuming, precision and several processes."""

import os
import socket
import subprocess
import sys

import pytest

from meshmark import Indexer, read
from meshmark.errors import MeshmarkError


class Killed(Exception):
    pass


class Steps(list):
    """A progress callback that lists the training steps, and can end the run at one."""

    def __init__(self, last=None):
        self.last = last

    def __call__(self, step, done, total):
        if step.startswith("Training the"):
            self.append(done)
            if done == self.last:
                raise Killed


def interrupt(fit, recipe, workdir, **changes):
    with pytest.raises(Killed):
        fit(recipe, {"workdir": workdir, "progress": Steps(11)}, checkpoint_minutes=0, **changes)


@pytest.mark.parametrize(
    ("recipe", "changes"),
    [("pubmesh", {"dropout": 0.2}), ("bertmesh", {}), ("gnn-linked", {"batch_size": 16})],
)
def test_a_resumed_run_goes_on_as_an_unbroken_one(fit, facts, tmp_path, recipe, changes):
    interrupt(fit, recipe, tmp_path, epochs=1, **changes)
    steps = Steps()
    resumed = fit(recipe, {"workdir": tmp_path, "progress": steps}, epochs=1, **changes)
    assert steps[0] == 12
    assert facts(resumed)["losses"] == facts(fit(recipe, epochs=1, **changes))["losses"]


def test_other_data_or_settings_start_afresh(fit, toy, tmp_path):
    interrupt(fit, "pubmesh", tmp_path, epochs=0.6)
    articles = list(read(toy.train))
    articles[0].abstract += " wheeze"
    for options, changes in (({"articles": articles}, {}), ({}, {"learning_rate": 0.02})):
        steps = Steps()
        fit("pubmesh", {"workdir": tmp_path, "progress": steps} | options, epochs=0.6, **changes)
        assert steps[0] == 1


def test_a_damaged_checkpoint_is_named(fit, tmp_path):
    interrupt(fit, "pubmesh", tmp_path)
    (checkpoint,) = tmp_path.rglob("*.safetensors")
    checkpoint.write_bytes(checkpoint.read_bytes()[:1000])
    with pytest.raises(MeshmarkError, match=f"Delete .*{checkpoint.name}"):
        fit("pubmesh", {"workdir": tmp_path})


@pytest.mark.parametrize("recipe", ["pubmesh", "bertmesh", "gnn-linked"])
def test_bfloat16_follows_float32_closely(fit, facts, recipe):
    half, full = (
        next(iter(facts(fit(recipe, epochs=0.2, precision=precision))["losses"].values()))
        for precision in ("bfloat16", "float32")
    )
    assert half != full
    assert half == pytest.approx(full, rel=0.05)


def test_a_run_over_shards_resumes_inside_one(fit, facts, tmp_path):
    sharded = {"settings": {"corpus.shard": 100}, "workdir": tmp_path}
    with pytest.raises(Killed):
        fit("attention-xml", sharded | {"progress": Steps(11)}, epochs=1, checkpoint_minutes=0)
    resumed = fit("attention-xml", sharded, epochs=1)
    unbroken = fit("attention-xml", sharded | {"workdir": None}, epochs=1)
    assert facts(resumed)["losses"] == facts(unbroken)["losses"]
    assert len(facts(resumed)["losses"]["network"]) > 20  # one shard has about 7 batches


@pytest.mark.parametrize("recipe", ["gnn-linked", "pubmesh"])
def test_two_processes_stream_shards_into_one_model(toy, small, tmp_path, recipe):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "meshmark", "train", toy.train, "--mesh", toy.mesh]
    command += ["--recipe", recipe, "--set", "corpus.shard=200", "-o", tmp_path / "model"]
    command += [f"--set={key}={value}" for key, value in small(recipe).items()]
    # What `accelerate launch` and `torchrun` tell their processes.
    world = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(port), "OMP_NUM_THREADS": "1"}
    world |= {"WORLD_SIZE": "2", "LOCAL_WORLD_SIZE": "2", "CUDA_VISIBLE_DEVICES": ""}
    processes = [
        subprocess.Popen(
            command,
            env=os.environ | world | {"RANK": rank, "LOCAL_RANK": rank},
            stderr=subprocess.PIPE,
            text=True,
        )
        for rank in "01"
    ]
    try:
        messages = [process.communicate(timeout=600)[1] for process in processes]
    finally:
        for process in processes:
            process.kill()
    assert [process.returncode for process in processes] == [0, 0], messages
    assert ["Trained on" in message for message in messages] == [True, False]
    assert Indexer.load(tmp_path / "model").manifest.validation["micro_f1"] > 0.8
