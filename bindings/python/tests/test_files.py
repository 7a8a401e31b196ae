"""bisect and diff of files that are not logs."""
import numpy as np
import pytest

import logctl


def test_two_files_share_their_types(tmp_path):
    (a := tmp_path / "a.csv").write_text("tick,id,x\n0,1,2\n1,1,3\n2,1,4\n")
    (b := tmp_path / "b.csv").write_text("tick,id,x\n0,1,2\n1,1,3\n2,ant,****\n")
    assert logctl.bisect(a, b).tick == 2
    assert not logctl.bisect(a, b, t1=1).diverged
    assert logctl.diff(a, b).ticks["tick"].tolist() == [2]


def test_a_file_takes_the_types_of_a_log(tmp_path):
    with logctl.Writer(path := tmp_path / "run.log") as log:
        log.replace("entity", [1], x=np.array([0.1], "f4"))
        log.end_tick(0)
    (text := tmp_path / "a.csv").write_text("tick,id,x\n0,1,0.1\n")
    assert not logctl.bisect(text, path).diverged
    assert not logctl.bisect(logctl.open(path), text).diverged
    assert logctl.bisect(logctl.open(path).hashes(), text).diverged


def test_a_folder_or_a_pattern_is_one_run(tmp_path):
    (folder := tmp_path / "run").mkdir()
    frames = [f"ITEM: TIMESTEP\n{t}\nITEM: NUMBER OF ATOMS\n1\nITEM: ATOMS id x\n1 {t}\n"
              for t in range(3)]
    (whole := tmp_path / "whole").write_text("".join(frames))
    with pytest.raises(logctl.Error, match="no log in it"):
        logctl.bisect(whole, folder)
    for tick, frame in enumerate(frames):
        (folder / f"dump.{tick}").write_text(frame)
    assert not logctl.bisect(whole, folder).diverged
    assert logctl.bisect(whole, folder / "dump.[01]").tick == 2
