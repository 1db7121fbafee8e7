"""The fan-out on a real Slurm of one node, which the test starts on loopback.

A second partition has a larger node with a GPU, which is down. By default no job is requeued.
"""

import os
import shutil
import socket
import subprocess
import time
from contextlib import ExitStack

import pytest
from ruamel.yaml import YAML

from pivotlab.core.digests import digest
from pivotlab.pipeline.checks import slurm_check
from pivotlab.runtime.jobs import current_cluster, run_jobs, use_cluster
from pivotlab.runtime.workers import JobSettings
from tests.pipeline.projects import LONG_STAGES, Project, shrunk

CONFIGURATION = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket={folder}/munge
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
JobCompType=jobcomp/filetxt
JobCompLoc={folder}/finished
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SlurmdParameters=config_overrides
NodeName={host} NodeAddr=127.0.0.1 CPUs=2 RealMemory=64000
PartitionName=cpu Nodes={host} Default=YES State=UP
JobRequeue=0
GresTypes=gpu
NodeName=large NodeAddr=127.0.0.1 Port={ports[2]} CPUs=4 RealMemory=900000 Gres=gpu:1 State=DOWN
PartitionName=gpu Nodes=large State=UP
"""


@pytest.fixture(scope="module")
def slurm(tmp_path_factory):
    """The path of its configuration."""
    if not shutil.which("slurmd") or os.getuid():
        pytest.skip("needs root, and Debian's slurmctld, slurmd and slurm-client")
    folder = tmp_path_factory.mktemp("slurm")
    with ExitStack() as probes:
        servers = [probes.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(3)]
        ports = [server.getsockname()[1] for server in servers]
    host, path = socket.gethostname().partition(".")[0], folder / "slurm.conf"
    path.write_text(CONFIGURATION.format(host=host, ports=ports, folder=folder))
    (folder / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")  # v2 would need systemd
    (folder / "key").write_bytes(os.urandom(128))
    munged = f"munged -Ff --socket {folder}/munge --key-file key --pid-file pid --seed-file seed"
    options = {"cwd": folder, "env": os.environ | {"SLURM_CONF": str(path)}}
    with ExitStack() as daemons:
        for command in (munged, "slurmctld -D", "slurmd -D"):
            daemon = daemons.enter_context(subprocess.Popen(command.split(), **options))
            daemons.callback(daemon.terminate)
            time.sleep(1)
        while b"idle" not in subprocess.check_output("sinfo", **options):
            assert daemon.poll() is None
            time.sleep(1)
        yield path


def test_slurm_gives_the_results_of_a_local_run(slurm, project, tmp_path):
    other = shutil.copytree(project.folder, tmp_path / "other")
    on_slurm = Project(other, tmp_path / "other-cache", SLURM_CONF=str(slurm))
    for one, cluster in ((project, "local"), (on_slurm, "slurm")):
        params = shrunk() | {"jobs": {"cluster": cluster, "workers": 2, "cores": 1, "processes": 2}}
        params["demo"]["train"]["data"] |= {"accumulate": 2, "steps": 40}
        YAML().dump(params, one.folder / "params.yaml")
        train, *others = (command for command, _ in LONG_STAGES.values())
        for command in (*others, "python stages/score.py demo", train):  # the brief model is last
            one.run(command)
    for out in (*(x for _, x in LONG_STAGES.values()), "reports/demo/tables"):
        assert digest(on_slurm.folder / out) == digest(project.folder / out)
    assert slurm.with_name("finished").read_text().count("Name=pivotlab") >= 4


@pytest.mark.parametrize(
    ("settings", "estimate", "megabytes"),
    [
        ({}, 13.5, 20 * 1024),
        ({}, 500, 57_600),  # nine tenths of the node
        ({"gigabytes": 3}, 13.5, 3 * 1024),
        ({"slurm": {"mem": "2G"}}, 13.5, 2 * 1024),
    ],
)
def test_a_job_asks_for_memory(slurm, monkeypatch, settings, estimate, megabytes):
    monkeypatch.setenv("SLURM_CONF", str(slurm))
    use_cluster(JobSettings(cluster="slurm", **settings))
    given = run_jobs("", lambda name: os.environ[name], ["SLURM_MEM_PER_NODE"], gigabytes=estimate)
    assert given == [str(megabytes)]


def test_the_doctor_runs_a_job(slurm, monkeypatch, tmp_path):
    monkeypatch.setenv("SLURM_CONF", str(slurm))
    seen = slurm_check(JobSettings(cluster="slurm")).run(tmp_path)
    assert seen.startswith("a job saw the cache and its lock, and had 1 CPU core")


def test_a_gpu_is_asked_for_only_in_a_partition_that_has_one(slurm, monkeypatch, warnings):
    monkeypatch.setenv("SLURM_CONF", str(slurm))
    use_cluster(JobSettings(cluster="slurm"))
    assert not current_cluster().for_items(1, True, 1).gpu
    assert "set jobs.slurm.partition to gpu" in warnings()
    use_cluster(JobSettings(cluster="slurm", slurm={"partition": "gpu"}))
    assert current_cluster().for_items(1, True, 1).gpu


def test_a_job_can_be_requeued_although_the_cluster_requeues_none_by_default(slurm, monkeypatch):
    def described(_):
        command = ["scontrol", "show", "job", os.environ["SLURM_JOB_ID"]]
        return subprocess.check_output(command, text=True).split()

    monkeypatch.setenv("SLURM_CONF", str(slurm))
    use_cluster(JobSettings(cluster="slurm"))
    assert "Requeue=1" in run_jobs("", described, [0])[0]


def test_a_job_inherits_nothing_from_the_job_that_submits_it(slurm, monkeypatch):
    outer = {"SLURM_JOB_ID": "999", "SLURM_MEM_PER_CPU": "100", "CUDA_VISIBLE_DEVICES": "3"}
    for name, value in (outer | {"SLURM_CONF": str(slurm), "SBATCH_JOB_NAME": "mine"}).items():
        monkeypatch.setenv(name, value)
    use_cluster(JobSettings(cluster="slurm"))
    (inner,) = run_jobs("", lambda _: dict(os.environ), [0])
    assert not inner.items() & outer.items()
    assert inner["SLURM_JOB_NAME"] == "mine"
    assert os.environ["SLURM_JOB_ID"] == "999"
