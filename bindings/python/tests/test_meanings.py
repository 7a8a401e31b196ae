"""References, fixed-point keys and builds."""

import platform

import numpy as np
import pytest

import logctl


def record(path, target, x):
    with logctl.Writer(path) as log:
        log.declare_key("unit.target", "u32", reference="unit")
        log.declare_key("unit.owner", "str", reference=True)
        log.declare_key("unit.pos", "i32", shape=2, scale=2**16)
        log.set("unit", 1, target=target, pos=[x, 0])
        log.end_tick(0)
    return path


def test_declarations_reach_the_verdict_and_arrays_stay_integers(tmp_path):
    a, b = record(tmp_path / "a.log", 5, 98304), record(tmp_path / "b.log", 900, 114688)
    verdict = logctl.bisect(a, b)
    assert (verdict.largest.key, verdict.largest_error) == ("unit.pos[0]", 0.25)
    assert "1.75" in str(verdict)
    assert logctl.bisect(a, b, abs_tol=1000).key_counts == {"unit.target": 1}
    with logctl.open(a) as log:
        assert log.references == {"unit.target": "unit", "unit.owner": True}
        assert log.scales == {"unit.pos[0]": 65536, "unit.pos[1]": 65536}
        window = log.window(table="unit")
        assert window["pos"].tolist() == [[98304, 0]] and "[1.5, 0]" in window._repr_html_()


@pytest.mark.parametrize("scale", [0, -1, 0.5, 2**63 + 1])
def test_a_scale_is_a_positive_integer(tmp_path, scale):
    with logctl.Writer(tmp_path / "a.log") as log, pytest.raises(logctl.Error, match="scale"):
        log.declare_key("unit.x", "i32", scale=scale)


def test_a_log_has_the_versions_and_the_verdict_those_that_differ(tmp_path, monkeypatch):
    a = record(tmp_path / "a.log", 5, 1)
    with logctl.open(a) as log:
        assert log.meta == {} and log.builds[0]["numpy"] == np.__version__
        assert platform.python_version() in log.builds[0]["python"]
        assert "compiler" not in log.builds[0]
    monkeypatch.setattr(logctl.Writer, "_facts", b"numpy=0.1;")
    assert not logctl.bisect(a, record(tmp_path / "same.log", 5, 1))
    verdict = logctl.bisect(a, record(tmp_path / "b.log", 5, 2))
    assert (verdict.build, verdict.build_changes) == ({"numpy": (np.__version__, "0.1")}, {})
    logctl.slice(a, tmp_path / "slice.log")
    with logctl.open(tmp_path / "slice.log") as log:
        assert log.builds[0]["numpy"] == np.__version__


def test_imported_data_has_no_build(tmp_path):
    logctl.from_arrays(tmp_path / "a.log", {"x": np.zeros((2, 3))})
    with logctl.open(tmp_path / "a.log") as log:
        assert log.builds == {}
