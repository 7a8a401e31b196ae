"""A log says what built the program that recorded it, and never what built the command."""
import json


def builds(logctl, name):
    return json.loads(logctl("info", name, "--json").stdout)["builds"]


def test_copies_and_streams_carry_the_simulators_facts(logctl, ecosim):
    ecosim("--creatures", 10, "--ticks", 10, "--log", "a.log")
    build, = builds(logctl, "a.log")
    assert set(build["facts"]) >= {"compiler", "optimized", "fast_math", "fma_contraction", "cpu"}
    assert build["facts"]["compiler"] in logctl("info", "a.log").stdout

    stream = ecosim("--creatures", 10, "--ticks", 10, "--log", "-", text=False).stdout
    logctl("append", "piped.log", input=stream, text=False)
    logctl("append", "dumped.log", input=logctl("dump", "a.log", text=False).stdout, text=False)
    logctl("salvage", "a.log", "-o", "saved.log")
    logctl("slice", "a.log", "--to", 4, "-o", "resumed.log")
    logctl("append", "resumed.log", "--resume", input=stream, text=False)
    for name in "piped.log", "dumped.log", "saved.log", "resumed.log":
        assert builds(logctl, name) == [build], name

    logctl("slice", "a.log", "--from", 3, "-o", "slice.log")
    logctl("prune", "a.log", "--before", 3)
    assert builds(logctl, "a.log") == builds(logctl, "slice.log") == [build | {"from": 3}]


def test_text_has_no_build_even_where_it_continues_a_log(logctl, ecosim):
    logctl("append", "text.log", input="tick,id,x\n0,1,1\n")
    logctl("slice", "text.log", "-o", "slice.log")
    assert builds(logctl, "text.log") == builds(logctl, "slice.log") == []

    ecosim("--creatures", 10, "--ticks", 10, "--log", "a.log")
    before = builds(logctl, "a.log")
    logctl("append", "a.log", input="tick,id,x\n20,1,1\n")
    logctl("append", "dumped.log", input=logctl("dump", "a.log", text=False).stdout, text=False)
    assert builds(logctl, "a.log") == builds(logctl, "dumped.log") == [before[0] | {"to": 19}]
