"""find, materialize --where and changes."""
import json

import pytest

VALUES = """tick,rid,x:f32,big:u64,n:i8,name:str
0,1,0.1,9007199254740992,-128,Ada L
0,2,-0,9007199254740993,2,it's
0,3,nan,18446744073709551615,3,and
0,4,inf,0,,
"""


@pytest.fixture
def colony(logctl, write_scene):
    logctl("append", "a.log", input=write_scene("colony", text=False).stdout, text=False)


def find(logctl, *args):
    done = logctl("find", "a.log", *args, "--json", check=False)
    found = json.loads(done.stdout)
    assert done.returncode == (found["tick"] is None)
    return found


def test_values_compare_as_they_are_written(logctl):
    logctl("append", "a.log", input=VALUES)
    for condition, rids in {
        "x == 0.1": "1", "x > 0.1": "4", "x == 0": "2", "x < 0": "", "x <= -0": "2",
        "x < 1e-60": "2", "x > -1e-60": "124", "x == 1e39": "", "x > 1e39": "4", "x == inf": "4",
        "x != 0.1": "234", "x == nan": "3", "x != NaN": "124", "x>=-inf AND x<inf": "12",
        "big == 9007199254740993": "2", "big > 9007199254740992.5": "23", "big > -1": "1234",
        "big == 0xffffffffffffffff": "3", "big >= 18446744073709551616": "",
        "big == 9.007199254740993e15": "2", "n < 2.5": "12", "n == 2.5": "", "n != 300": "123",
        "n < -127.5": "1", "n < 1e99999999999999999999": "123", "n == 200e-2": "2",
        "name == 'Ada L'": "1", r"name == 'it\'s'": "2", "name == and and n == 3": "3",
        "name < b": "13",
    }.items():
        assert "".join(find(logctl, condition)["rids"]) == rids, condition
    assert find(logctl, "--nan")["rids"] == ["3", "4"]
    assert logctl("find", "a.log", "--nan", "--limit", 1).stdout == (
        "tick 0: 2 rows\n  entity rid 3  x nan\n  and 1 more\n")


def test_labels_components_bytes_and_grids(logctl, colony):
    assert logctl("find", "a.log", "state == FLEE and pos[1] > 3", "--hex").stdout == (
        "tick 1: 1 row\n  ant rid 0xab02  state FLEE, pos[1] 21\n")
    assert find(logctl, "genes == 0x804e00")["rids"] == ["43777"]
    found = find(logctl, "level >= 311", "--all", "--to", 4)
    assert found["cells"] == [{"key": "pher.level", "rid": "11", "coordinates": [2, 3],
                               "value": "311"}]
    assert [(one["tick"], one["tables"]) for one in found["all"]] == [(3, {"pher": 1}),
                                                                      (4, {"pher": 12})]
    assert find(logctl, "--nan", "--all")["all"] == []


def test_a_mistake_is_pointed_at(logctl, colony):
    for shown, words in {
        "[HERE]": "expected a key", "level [HERE]= 3": "expected one of",
        "level <[HERE]": "a value",
        "level < [HERE]3x": "expected a number", "level < 3 [HERE]or level > 5": '"and"',
        "level < 3 and[HERE]": "expected a key", "[HERE]levl < 3": 'no key "levl"',
        "state == [HERE]RUN": "IDLE, FLEE", "[HERE]pos < 3": "such as ant.pos[0]",
        "level < 3 and [HERE]state == 1": "write ant.state", "pos[0] < [HERE]nan": "use == or !=",
        "genes == [HERE]'0x80": "never closed", "genes == [HERE]0x8": "two hex digits",
    }.items():
        condition = shown.replace("[HERE]", "")
        for args in ("find", "a.log", condition), ("materialize", "a.log", "--where", condition):
            done = logctl(*args, check=False)
            assert (done.returncode, done.stdout) == (2, "")
            assert f'"{shown}", column {shown.index("[HERE]") + 1}: ' in done.stderr
            assert words in done.stderr


def test_where_chooses_the_table_and_goes_with_other_options(logctl, colony):
    assert logctl("materialize", "a.log", "--where", "level > 509", "--keys", "level").stdout == (
        "tick,rid,rid[0],rid[1],level\n0\n1\n2\n3\n4\n5,10,2,2,510\n5,11,2,3,511\n")
    assert logctl("materialize", "a.log", "--where", "pos[0] > 0", "--rids", "0xab00,0xab01",
                  "--at", 2, "--keys", "pos[1]").stdout == "tick,rid,pos[1]\n2,43777,12\n"
    assert logctl("materialize", "a.log", "--where", "level > 1", "--format", "triples",
                  check=False).returncode == 2


def test_a_column_of_several_tables_is_sought_in_each(logctl):
    logctl("append", "a.log", input="tick,rid,key,val\n0,1,fish.hp,5\n0,1,crab.hp,5\n"
                                    "1,1,crab.hp,-1\n2,1,fish.hp,-2\n")
    assert logctl("find", "a.log", "hp < 0", "--all").stdout == (
        "tick 1: 1 row\n  crab rid 1  hp -1\n"
        "tick 2: 2 rows\n  fish rid 1  hp -2\n  crab rid 1  hp -1\n")
    assert find(logctl, "hp < 0", "--table", "fish")["tick"] == 2
    assert logctl("find", "a.log", "fish.hp > 0 and crab.hp < 0").stdout == (
        "tick 1: 1 row\n  fish rid 1  hp 5, crab.hp -1\n")
    done = logctl("materialize", "a.log", "--where", "hp < 0", "--at", 2)
    assert done.stdout == "tick,rid,hp\n2,1,-2\n" and "reading table fish" in done.stderr


def test_changes_leaves_out_what_was_undone(logctl):
    logctl("append", "a.log", input="tick,rid,hp\n0,1,5\n0,2,6\n1,1,9\n1,3,1\n2,1,5\n2,3,2\n")
    assert json.loads(logctl("changes", "a.log", 0, 2, "--json").stdout) == {
        "from": 0, "to": 2, "born": [{"table": "entity", "rid": "3"}],
        "deleted": [{"table": "entity", "rid": "2"}],
        "cells": [
            {"table": "entity", "rid": "2", "key": "entity.hp", "before": "6", "after": None},
            {"table": "entity", "rid": "3", "key": "entity.hp", "before": None, "after": "2"}]}
    assert "entity rid 1  hp 5 -> 9" in logctl("changes", "a.log", 2, 1).stdout
    assert "outside the recorded range" in logctl("changes", "a.log", 0, 3, check=False).stderr
