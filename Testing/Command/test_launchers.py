"""Tasks that a launcher starts without MPI must not all write the same files."""

import os

import pytest
from running import error_of, ranks, run
from volumes import save, static

ALLOCATION = {"SLURM_JOB_ID": "7", "SLURM_NTASKS": "4", "SLURM_PROCID": "0"}
STEP = ALLOCATION | {"SLURM_STEP_ID": "0", "SLURM_STEP_NUM_TASKS": "4"}
JOBS = [
    "contour scan.mhd --iso 99 -o a.ply",
    "contour scan.mhd scan.mhd --iso 99 -o a.vtp",
    "distance scan.mhd --iso 99 -o a.nrrd",
    "measure scan.mhd --iso 99 --pore below --report a.html",
]


@pytest.fixture(autouse=True)
def scan():
    save("scan", static())


@pytest.mark.parametrize("words", [*JOBS, "depth scan.h5 -g geoN.xml -e 9 -o a"])
@pytest.mark.parametrize("task", ["0", "3"])
def test_srun_without_mpi_is_refused(words, task):
    settings = os.environ | STEP | {"SLURM_PROCID": task}
    assert "4 tasks were started" in error_of(*words.split(), env=settings)
    assert sorted(os.listdir()) == ["scan.mhd", "scan.raw"]


@pytest.mark.parametrize("words", JOBS)
@pytest.mark.parametrize(
    "settings",
    [
        ALLOCATION,
        STEP | {"SLURM_STEP_NUM_TASKS": "1"},
        STEP | {"SLURM_PROCID": "3", "ISOSLAB_SEPARATE_TASKS": "1"},
    ],
)
def test_a_lone_command_runs_in_a_slurm_job(words, settings):
    run(*words.split(), env=os.environ | settings)
    assert len(os.listdir()) > 2


def test_separate_tasks_under_mpirun_each_do_their_own_job():
    settings = os.environ | {"ISOSLAB_SEPARATE_TASKS": "1"}
    result = run("contour", "scan.mhd", "--iso", 99, launcher=ranks(2), env=settings)
    assert result.stdout.count("triangles") == 2
