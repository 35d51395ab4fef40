"""Ranks share the steps of a series, and fail together."""

import os

import pytest
from running import command_line, contour, counts, error_of, folder, identities, ranks, results_in
from volumes import save_series, save_sparse, static

ISO = ("--iso", 99.5)


def after_rank_0(*arguments):
    """A launcher for rank 1, beside a rank 0 that has these arguments."""
    return *ranks(1), *command_line("contour", *arguments), ":", "-n", 1


@pytest.mark.parametrize(("rank_count", "step_count"), [(1, 5), (2, 5), (3, 7), (3, 2), (2, 1)])
def test_files_are_the_same_on_any_number_of_ranks(device, rank_count, step_count):
    arguments = (*save_series(step_count), *ISO, "--device", f"{device},cpu", "-o")
    alone = contour(*arguments, folder("alone") / "a.vtp")
    shared = contour(*arguments, folder("shared") / "a.vtp", launcher=ranks(rank_count))
    assert counts(shared) == counts(alone)
    assert results_in("shared") == results_in("alone")


def test_ranks_prepare_and_find_thresholds_as_one_process_does():
    flags = ["--iso", "otsu", "--crop", "1", "--smooth", "0.6", "--cap", "below", "--largest", "-o"]
    steps = save_series(4)
    alone = contour(*steps, *flags, folder("alone") / "a.stl")
    shared = contour(*steps, *flags, folder("shared") / "a.stl", launcher=ranks(2))
    assert shared["thresholds"] == alone["thresholds"]
    assert results_in("shared") == results_in("alone")


def long_series():
    """More work than one rank can take before the other has asked for its first step."""
    return [save_sparse("scan", (64, 256, 256), static(shape=(1, 256, 256)))] * 32


def test_both_ranks_work():
    arguments = (*long_series(), *ISO, "--json", "--device")
    report = contour(*arguments, "cpu", launcher=after_rank_0(*arguments, "reference"))
    assert sorted(report["device"].split(",")) == ["cpu", "reference"]


def test_a_failure_on_another_rank_ends_the_job():
    arguments = (*long_series(), *ISO, "-o", folder("out") / "a.vtp", "--device")
    launcher = after_rank_0(*arguments, "reference")
    assert "rank 1: error" in error_of("contour", *arguments, "cuda:99", launcher=launcher)
    assert "a.pvd" not in os.listdir("out")


def test_a_failed_job_resumes_on_other_ranks():
    arguments = (*save_series(6), *ISO, "--device", "cpu", "-o", folder("out") / "a.vtp")
    os.mkdir("out/a_0005.vtp")
    assert "a_0005.vtp" in error_of("contour", *arguments, launcher=ranks(3))
    os.rmdir("out/a_0005.vtp")
    finished = identities("out/a_*")
    contour(*arguments, launcher=ranks(2))
    assert finished
    assert finished.items() < identities("out/a_*").items()
    assert len(results_in("out")) == 6 + 1


def test_a_missing_input_ends_all_ranks():
    assert "absent" in error_of("contour", *save_series(2), "absent.mhd", *ISO, launcher=ranks(3))


@pytest.mark.parametrize(("flag", "reason"), [("--iso=7", "same inputs"), ("--oops", "--oops")])
def test_ranks_that_disagree_are_refused(flag, reason):
    arguments = (*save_series(2), *ISO)
    launcher = after_rank_0(*arguments)
    assert reason in error_of("contour", *arguments, flag, launcher=launcher, code=2)


def test_without_a_launcher_mpi_is_not_started(monkeypatch):
    monkeypatch.setenv("OMPI_MCA_pml", "absent")  # makes Open MPI's MPI_Init fail
    assert contour(*save_series(2), *ISO)["points"] > 0
