"""Other processes give the numbers that this one does."""

import os
import socket
from functools import partial

import joblib
import numpy as np
import pytest

import separatrix as sx
from separatrix.core.progress import listening
from separatrix.training import machines

SWEEP = {"vary": ["hidden=2,32x32", "optimizer=adam,lbfgs"], "epochs": 15, "seeds": 17}
SEEDS = {"hidden": (3,), "epochs": 30, "seeds": 70}


@pytest.fixture(autouse=True)
def small_jobs(monkeypatch, tmp_path):
    monkeypatch.setattr(machines, "_JOB_WORK", 3 * 10**7)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))


@pytest.fixture(scope="module")
def here():
    return sx.sweep("iris", **SWEEP).to_json(), sx.train_seeds("iris", **SEEDS).loss_curves


@pytest.fixture(scope="module")
def cluster(here):
    """Two worker processes on loopback. `here` has compiled the kernels for them."""
    distributed = pytest.importorskip("distributed", reason="Dask is not installed")
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as local:
        yield local


def test_joblibs_processes_give_the_same_numbers(here):
    processes = {}
    with joblib.parallel_config("loky", n_jobs=2):
        machines.run_jobs([partial(os.getpid)] * 3, processes.__setitem__)
        assert sx.sweep("iris", **SWEEP).to_json() == here[0]
        np.testing.assert_array_equal(sx.train_seeds("iris", **SEEDS).loss_curves, here[1])
    assert len(processes) == 3
    assert os.getpid() not in processes.values()


def test_a_dask_cluster_gives_the_same_numbers(here, cluster, cli):
    flags = ["--vary", *SWEEP["vary"], "--epochs", 15, "--seeds", 17, "--json"]
    assert cli("sweep", "iris", *flags, "--cluster", cluster.scheduler_address).json == here[0]
    runs = sx.train_seeds("iris", **SEEDS, cluster=cluster.scheduler_address)
    np.testing.assert_array_equal(runs.loss_curves, here[1])


def test_workers_with_another_version_are_refused(cluster, monkeypatch):
    monkeypatch.setattr(machines, "version", lambda _: str(os.getpid()))
    with pytest.raises(sx.InputError, match=r"expected Separatrix \d+ everywhere, found \d+ on"):
        sx.sweep("xor", cluster=cluster.scheduler_address)


def test_a_worker_may_die_in_mid_run(here, cluster):
    victim, messages = cluster.workers[0].process.process, []

    def kill_after_three_jobs(message):
        messages.append(message)
        if len(messages) == 3:
            victim.kill()

    with listening(kill_after_three_jobs):
        assert sx.sweep("iris", **SWEEP, cluster=cluster.scheduler_address).to_json() == here[0]
    assert len(messages) > 20
    assert not victim.is_alive()


def test_an_address_with_no_scheduler_gets_a_message(cli, monkeypatch):
    pytest.importorskip("distributed", reason="Dask is not installed")
    monkeypatch.setattr(machines, "_SECONDS_TO_CONNECT", 0.2)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        run = cli("sweep", "xor", "--cluster", f"tcp://127.0.0.1:{ours.getsockname()[1]}")
    assert run.status == 2
    assert "running Dask scheduler" in run.err
