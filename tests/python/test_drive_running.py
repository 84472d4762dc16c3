"""`drive` takes the run options that bear on it."""

import numpy as np
import pytest

import bonewright
from bonewright import _abi
from bonewright._library import Owned, call
from bonewright.options import option_structs
from characters import to_gltf
from limbs import arm, flex
from support import run


@pytest.fixture(scope="module")
def corrected():
    return bonewright.correct(arm(), mixed_poses=0, amounts="driven")


def test_the_program_takes_threads_and_a_memory_limit(tmp_path):
    source = to_gltf(arm([flex(), flex("Other", elbow=50)])).save(tmp_path / "in.glb")
    run("correct", source, "-o", tmp_path / "corrected.glb", "--amounts", "driven", "--mixed-poses", 0)
    drive = "drive", tmp_path / "corrected.glb", source, "--fps", 500, "-o"
    for threads in (1, 3):
        run(*drive, tmp_path / f"{threads}.glb", "--threads", threads)
    assert (tmp_path / "1.glb").read_bytes() == (tmp_path / "3.glb").read_bytes()
    assert "--threads is 0" in run(*drive, tmp_path / "no.glb", "--threads", 0, status=2).stderr
    assert "add fewer clips" in run(*drive, tmp_path / "no.glb", "--max-memory", "1M", status=2).stderr
    assert not (tmp_path / "no.glb").exists()


def test_the_memory_limit_counts_the_keyed_amounts(corrected):
    long = arm([bonewright.Clip("Long", [bonewright.Channel(1, "rotation", [0, 300], np.eye(4)[[3, 3]])])])
    assert bonewright.drive(corrected.model, corrected.drivers, long, fps=1, max_memory=8 << 20).clips
    with pytest.raises(bonewright.MemoryLimitError):
        bonewright.drive(corrected.model, corrected.drivers, long, fps=1000, max_memory=8 << 20)


def test_the_amounts_are_keyed_on_the_threads_that_were_asked_for(corrected):
    workers = []

    @_abi.bw_scheduler_callback
    def scheduler(_user, count, task, context):
        workers.append(count)
        for index in range(count):
            task(context, index)

    structs, job, clips = option_structs("correct", {"threads": 3}), Owned("job"), arm()
    structs.run.contents.scheduler = scheduler
    handles = corrected.model._handle, corrected.drivers._handle, clips._handle
    call("bw_drive_start", *handles, structs.correct, structs.run, job.out)
    call("bw_job_finish", job, None, None)
    assert set(workers) == {3}
