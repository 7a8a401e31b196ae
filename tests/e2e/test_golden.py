"""Files that every later logctl must read, and that docs/format.md must explain.

Never remake a file of a released format: a change that needs that breaks users' logs. Add another.
tests/golden/README.md says what each holds and how it was made.
"""
import base64
import json
import random
import re
import struct
from collections import Counter
from functools import cache

import pytest

import decoder
from golden import FILES, FORMAT_1, FORMAT_2, FORMAT_3, GOLDEN, MIXED, TRAIL, expected_hashes, load

IN_ALL = [
    *decoder.TYPES.values(),
    *(f"{name} update" for name in decoder.TYPES.values() if name != "tag"),
    *(f"order {order}" for order in range(1, 9)), "f32 scale", "f64 scale", "f32 fix", "f64 fix",
    "selected update", "whole update", "listed toggles", "toggles by flip", "sweep", "raw plane",
    "zstd plane", "keyframe", "restart", "skipped ticks", "numeric rids", "string rids", "events",
    "system", "metadata", "stream", "log", "pruned", "truncated", "truncated segment",
]
IN_FORMAT_1 = ["compaction by rid"]
SINCE_FORMAT_2 = [
    "phase", "writes after the last phase", "addition", "mark at a line's end",
    "table shape", "key shape", "key labels", "key binary", "key precision", "key cosmetic",
    *(f"{name} {feature}" for name in ("f32", "f64") for feature in (
        "link to new values", "link to old values", "own past", "subnormal prediction",
        "prediction with a NaN", "prediction with an infinity", "prediction with overflow")),
    "compaction by slot", "compaction as listed", "some members", "listed update", "skipped block",
    "several parts", "kept weights",
]
IN_FORMAT_2 = [*SINCE_FORMAT_2, "kept hashes", "mark inside a line", "f64 link to unchanged values"]
IN_FORMAT_3 = [
    *SINCE_FORMAT_2, "graded part of width 4", "graded part of width 8", "run of rids", "all live",
    "fill", "tiled fill", "tiled update", "bounds", "key reference", "key scale", "key notes",
    "addition in a log", "f32 link to unchanged values",
]


@cache
def decoded(name):
    return decoder.Run(GOLDEN / name)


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
    output = logctl("materialize", "run.log", "--typed", "--table", table.name, text=False).stdout
    _, *rows = csv_rows(output)
    return {(int(tick), key.name, row[0] if table.string_rids else int(row[0])): bits(key, text)
            for tick, *row in rows for key, text in zip(table.keys, row[1:]) if text is not None}


def shown_attributes(shown):
    """Of a table or key in `info`, which repeats a vector's shape for each of its components."""
    found = {name: shown.get(name) for name in ("precision", "cosmetic", "binary", "scale")}
    found["reference"] = shown.get("refers_to")
    found["shape"] = None if shown.get("component") else shown.get("shape")
    found["labels"] = {int(value): name for value, name in shown.get("labels", {}).items()}
    return {name: value for name, value in found.items() if value}


@pytest.mark.parametrize("name", FILES)
def test_logctl_verifies_it_and_gives_its_hashes(logctl, name):
    load(logctl, name)
    logctl("verify", "run.log")
    assert logctl("hash", "run.log").stdout == expected_hashes(name)


@pytest.mark.parametrize("name", FILES)
def test_its_copies_are_whole_and_it_goes_on(logctl, name):
    load(logctl, name)
    logctl("append", "dump", input=logctl("dump", "run.log", text=False).stdout, text=False)
    logctl("slice", "run.log", "-o", "slice")
    logctl("salvage", "run.log", "-o", "salvage")
    for copy in ("dump", "slice", "salvage"):
        assert logctl("hash", copy).stdout == expected_hashes(name)
    last = int(expected_hashes(name).splitlines()[-1].split(",")[0])
    if last < 2**64 - 1 and name != TRAIL:
        logctl("append", "run.log", "later=-", input=f"tick,id,x\n{last + 1},1,5\n")
        logctl("verify", "run.log")
        assert logctl("hash", "run.log", "--to", last).stdout == expected_hashes(name)


@pytest.mark.parametrize("name", FILES)
def test_the_decoder_replays_every_tick_to_its_hash(name):
    run = decoded(name)
    lines = [f"{tick},{hash:016x}" for tick, hash, *_ in run.kept + run.ticks]
    assert lines == expected_hashes(name).splitlines()


@pytest.mark.parametrize("name", [name for name in FILES if name != TRAIL])
def test_materialize_gives_the_decoders_cells(logctl, name):
    load(logctl, name)
    run, cells = decoded(name), {}
    for table in run.world.tables:
        cells |= materialized(logctl, table) if table.keys else {}
    assert cells == {(world.tick, *cell): value
                     for world in run.ticks for cell, value in world.cells.items()}


@pytest.mark.parametrize("name", FILES)
def test_info_gives_the_decoders_codebook(logctl, name):
    load(logctl, name)
    info, world = json.loads(logctl("info", "run.log", "--json").stdout), decoded(name).world
    assert info["phases"] == world.phases
    assert info["metadata"] == {name: text for name, text in world.meta.items()
                                if not name.startswith("logctl.")}
    assert info["may_be_cut"] == [{"tick": tick, "inside_line": inside_line}
                                  for tick, _, inside_line in world.marks]
    for shown, table in zip(info["tables"], world.tables, strict=True):
        assert (shown["name"], shown_attributes(shown)) == (table.name, table.attributes)
        assert [(key["name"], key["type"], shown_attributes(key)) for key in shown["keys"]] == [
            (key.name, key.type, key.attributes) for key in table.keys]


@pytest.mark.parametrize("version, names, features", [
    (1, FORMAT_1, IN_FORMAT_1), (2, FORMAT_2, IN_FORMAT_2), (3, FORMAT_3, IN_FORMAT_3)])
def test_together_they_cover_every_type_and_encoding(version, names, features):
    seen = sum((decoded(name).seen for name in names), Counter())
    assert [feature for feature in IN_ALL + features if not seen[feature]] == []
    assert [feature for feature in seen if feature.startswith("version")] == [f"version {version}"]


def test_the_logs_start_from_a_keyframe_and_one_changes_format():
    assert decoded("pruned.log").seen["first keyframe"]
    assert decoded(MIXED).seen["version 1"] and decoded(MIXED).seen["version 2"]


def test_the_page_also_explains_what_is_written_today(write_scenario, ecosim, tmp_path):
    ecosim("--creatures", 50, "--ticks", 50, "--log", "ecosim.log")
    for seed in (1, 2, 12):
        (tmp_path / f"{seed}.stream").write_bytes(write_scenario(seed, text=False).stdout)
    for name in ("ecosim.log", "1.stream", "2.stream", "12.stream"):
        assert len(decoder.Run(tmp_path / name).ticks) == 50


def test_the_page_explains_pieces_which_are_too_large_for_a_golden_file(logctl, tmp_path):
    noise = random.Random(0).randbytes
    rows = [b"0,%d,s%s\n" % (rid, base64.b64encode(noise(3 << 18))) for rid in range(88)]
    (tmp_path / "large.csv").write_bytes(b"".join([b"tick,rid,text:str\n", *rows]))
    logctl("append", "run.log", "large.csv")
    segment = decoder.log_records(tmp_path / "run.log")[b"S" + bytes(8)]
    assert segment.size > 64 << 20


def test_the_decoder_notices_a_wrong_world(monkeypatch):
    def skip_fixes(key, section, slots):
        if key.predictor.scale:
            section.positions()

    monkeypatch.setattr(decoder.Key, "fix", skip_fixes)
    with pytest.raises(decoder.Damaged, match="world hash at tick"):
        decoder.Run(GOLDEN / "decimals.stream")


def backwards(predictor, inputs):
    total = 0.0
    for weight, x in reversed(list(zip(predictor.weights, inputs))):
        total = predictor.rounded(total + predictor.rounded(weight * x))
    return total


def fused(predictor, inputs):
    total = 0.0
    for weight, x in zip(predictor.weights, inputs):
        total = predictor.rounded(total + weight * x)
    return total


def flushed(predictor, inputs, exact=decoder.Linear.weighted_sum):
    return exact(predictor, [0.0 if abs(x) < 2.0**-1022 else x for x in inputs])


@pytest.mark.parametrize("arithmetic", [backwards, fused, flushed])
def test_the_bodies_show_up_any_other_arithmetic(monkeypatch, arithmetic):
    monkeypatch.setattr(decoder.Linear, "weighted_sum", arithmetic)
    with pytest.raises(decoder.Damaged, match="world hash at tick"):
        decoder.Run(GOLDEN / "2/bodies.stream")
