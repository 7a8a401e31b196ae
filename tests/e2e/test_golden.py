"""Files of format version 1, which every later logctl must read, and docs/format.md must explain.

Never regenerate a file in tests/golden: a change that needs that breaks users' logs. Add another.
"""
import re
import shutil
import struct
from collections import Counter
from functools import cache
from pathlib import Path

import pytest

import decoder

GOLDEN = Path(__file__).resolve().parents[1] / "golden"
FILES = ["types.stream", "decimals.stream", "orders.stream", "strings.stream", "pruned.log",
         "truncated.log"]
FEATURES = [
    *decoder.TYPES.values(),
    *(f"{name} update" for name in decoder.TYPES.values() if name != "tag"),
    *(f"order {order}" for order in range(1, 9)), "f32 scale", "f64 scale", "f32 fix", "f64 fix",
    "selected update", "whole update", "listed toggles", "toggles by flip", "compaction by rid",
    "sweep", "raw plane", "zstd plane", "keyframe", "restart", "skipped ticks", "numeric rids",
    "string rids", "events", "system", "metadata", "stream", "log", "pruned", "truncated",
]


@cache
def decoded(name):
    return decoder.Run(GOLDEN / name)


def expected_hashes(name):
    return (GOLDEN / name).with_suffix(".hashes").read_text()


def load(logctl, name):
    """As run.log, so that nothing is written beside the golden file."""
    if name.endswith(".log"):
        shutil.copy(GOLDEN / name, logctl.directory / "run.log")
    else:
        logctl("append", "run.log", GOLDEN / name)


def csv_rows(data):
    """Unlike the csv module, it tells an absent cell (None) from an empty string."""
    row = []
    for field, end in re.findall(rb'((?:"[^"]*")+|[^,\n]*)([,\n])', data):
        row.append(field[1:-1].replace(b'""', b'"') if field.startswith(b'"') else field or None)
        if end == b"\n":
            yield row
            row = []


def bits(key, text):
    if key.type == "str":
        return text
    if key.type in ("bool", "tag"):
        return {b"true": 1, b"false": 0, b"1": 0}[text]
    if key.type[0] != "f":
        return int(text) & key.mask
    nan = re.fullmatch(rb"(-?)nan\((.*)\)", text)
    value = float(nan[1] + b"inf" if nan else text)
    return int.from_bytes(struct.pack(key.float, value), "little") | (int(nan[2], 16) if nan else 0)


def materialized(logctl, table):
    output = logctl("materialize", "run.log", "--table", table.name, text=False).stdout
    _, *rows = csv_rows(output)
    return {(int(tick), key.name, row[0] if table.string_rids else int(row[0])): bits(key, text)
            for tick, *row in rows for key, text in zip(table.keys, row[1:]) if text is not None}


@pytest.mark.parametrize("name", FILES)
def test_logctl_verifies_it_and_gives_its_hashes(logctl, name):
    load(logctl, name)
    logctl("verify", "run.log")
    assert logctl("hash", "run.log").stdout == expected_hashes(name)


@pytest.mark.parametrize("name", FILES)
def test_the_decoder_replays_every_tick_to_its_hash(name):
    lines = [f"{world.tick},{world.hash:016x}" for world in decoded(name).ticks]
    assert lines == expected_hashes(name).splitlines()


@pytest.mark.parametrize("name", FILES)
def test_materialize_gives_the_decoders_cells(logctl, name):
    load(logctl, name)
    run, cells = decoded(name), {}
    for table in run.world.tables:
        cells |= materialized(logctl, table) if table.keys else {}
    assert cells == {(world.tick, *cell): value
                     for world in run.ticks for cell, value in world.cells.items()}


def test_together_they_cover_every_type_and_encoding():
    seen = sum((decoded(name).seen for name in FILES), Counter())
    assert [feature for feature in FEATURES if not seen[feature]] == []
    assert decoded("pruned.log").seen["first keyframe"]


def test_the_page_also_explains_what_is_written_today(write_scenario, ecosim, tmp_path):
    ecosim("--creatures", 50, "--ticks", 50, "--log", "ecosim.log")
    for seed in (1, 2, 12):
        (tmp_path / f"{seed}.stream").write_bytes(write_scenario(seed, text=False).stdout)
    for name in ("ecosim.log", "1.stream", "2.stream", "12.stream"):
        assert len(decoder.Run(tmp_path / name).ticks) == 50


def test_the_decoder_notices_a_wrong_world(monkeypatch):
    def skip_fixes(key, section, slots):
        if key.predictor.scale:
            section.positions()

    monkeypatch.setattr(decoder.Key, "fix", skip_fixes)
    with pytest.raises(decoder.Damaged, match="world hash at tick"):
        decoder.Run(GOLDEN / "decimals.stream")
