"""The viewer's page, as a notebook gets it."""
import base64
import html
import json
import re
import zlib

import pytest

import logctl


def record(path, error):
    with logctl.Writer(path) as writer:
        for tick in range(10):
            writer.set_columns("body", [1], x=[tick + error * (tick >= 6)])
            writer.end_tick(tick)
    return path


def inside(view):
    page = html.unescape(re.fullmatch(r'<iframe [^<>]*srcdoc="([^"<>]*)"></iframe>',
                                      view._repr_html_())[1])
    assert page == view.html
    return json.loads(re.search(r'id="recorded">(.*?)</script>', page, re.S)[1])


def verdict(view):
    return json.loads(zlib.decompress(base64.b64decode(inside(view)["answers"]["verdict"])))


def test_a_notebook_gets_a_frame_that_opens_at_the_divergence(tmp_path):
    a, b = record(tmp_path / "a.log", 0.0), record(tmp_path / "b.log", 0.5)
    with logctl.open(a) as log:
        view = logctl.view(log, b)
    assert verdict(view)["tick"] == "6"
    assert not verdict(logctl.view(a, b, abs_tol={"x": 0.5}))["json"]["diverged"]
    assert "chosen rid" in verdict(logctl.view(a, b, rids=[2], common_ticks=True))["error"]
    assert inside(logctl.view(a, t0=2, t1=3))["ticks"] == ["2", "3"]
    view.save(tmp_path / "page.html")
    assert (tmp_path / "page.html").read_text(encoding="utf-8") == view.html
    with pytest.raises(logctl.Error, match="nothing"):
        logctl.view(a, b, ignore="nothing")
