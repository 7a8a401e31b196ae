"""A log remembers how append turned its input's times into ticks."""
import json

import pytest


@pytest.fixture
def append(logctl):
    def run(column, times, options="", check=True):
        text = f"{column},x\n" + "".join(f"{time},1\n" for time in times.split())
        return logctl("append", "run.log", "--tick-column", column, *options.split(), input=text,
                      check=check)
    return run


def ticks(logctl):
    return [int(line.split(",")[0]) for line in logctl("hash", "run.log").stdout.split()]


def metadata(logctl):
    return json.loads(logctl("info", "run.log", "--json").stdout)["metadata"]


@pytest.mark.parametrize("column,options,first,second,expected,entries", [
    ("time", "--dt 0.5", "0 1", "3 3.5", [0, 2, 6, 7], {"dt": "0.5"}),
    ("step", "--dt 10", "0 10", "30", [0, 1, 3], {"dt": "10", "dt.step": "10"}),
    ("when", "--dt 2", "0", "8", [0, 4], {"dt": "2", "dt.when": "2"}),
    ("t", "--dt 1/13", "0", "0.5", [0, 7], {"dt": repr(1 / 13), "dt.t": "1/13"}),
    ("time", "--dt 100 --meta dt=0.2", "0", "300", [0, 3], {"dt": "0.2", "dt.time": "100"}),
    ("t", "--meta dt=0.5", "0 1", "2", [0, 1, 2], {"dt": "0.5", "dt.t": "none"}),
    ("tick", "--meta dt=0.5", "0 1", "2", [0, 1, 2], {"dt": "0.5"}),
    ("step", "--tick-offset -5000", "5000", "5001", [0, 1], {"tick_offset": "-5000"}),
    ("time", "--dt 0.5 --tick-offset 4", "-2", "1", [0, 6], {"dt": "0.5", "tick_offset": "4"}),
])
@pytest.mark.parametrize("again", [False, True])
def test_a_later_append_counts_as_the_first(append, logctl, column, options, first, second,
                                            expected, entries, again):
    append(column, first, options)
    append(column, second, "--dry-run")
    append(column, second, options if again else "")
    assert (ticks(logctl), metadata(logctl)) == (expected, entries)


@pytest.mark.parametrize("first,second,message,remedy,last", [
    ("--tick-offset 10", "--tick-offset 20", "with --tick-offset 10, not 20",
     "--tick-offset 20 --meta tick_offset=20", 28),
    ("--tick-offset 10", "--tick-offset 0", "with --tick-offset 10, not 0", "", 18),
    ("--dt 0.5", "--dt 0.25", "with --dt 0.5, not 0.25", "", 16),
    ("", "--dt 0.5", "recorded without --dt", "--dt 0.5 --meta dt=0.5", 16),
    ("--meta dt=0.5", "--dt 0.5", "add --meta dt.t=0.5", "--dt 0.5 --meta dt.t=0.5", 16),
])
def test_another_count_is_refused(append, logctl, first, second, message, remedy, last):
    append("t", "1", first)
    before = ticks(logctl), metadata(logctl)
    for dry in ("", " --dry-run"):
        done = append("t", "8", second + dry, check=False)
        assert done.returncode == 2 and message in done.stderr
    assert (ticks(logctl), metadata(logctl)) == before
    append("t", "8", remedy)
    assert ticks(logctl)[-1] == last


def test_the_name_of_another_column_says_what_it_holds(append, logctl):
    append("time", "1", "--dt 0.5")
    append("tick", "3")
    assert "using the log's --dt 0.5" in append("timestamp", "2").stderr
    assert "--meta 'dt.lap=none'" in append("lap", "5", check=False).stderr
    append("lap", "5", "--meta dt.lap=none")
    append("lap", "6")
    assert ticks(logctl) == [2, 3, 4, 5, 6]


def test_each_file_of_lines_has_its_own_offset(logctl):
    for offset in (0, 2, 4):
        logctl("append", "run.log", "--tick-by-line", "--tick-offset", offset, input="x\n1\n2\n")
    assert ticks(logctl) == list(range(6))


def test_a_series_of_xyz_files_keeps_reading_times(logctl, tmp_path):
    for time in ("0.5", "1.5", "2.5"):
        (tmp_path / time).write_text(f"1\nstep=7 time={time}\nH 0 0 0\n")
    logctl("append", "run.log", "0.5", "--dt", 0.5)
    logctl("append", "run.log", "2.5", "1.5")
    assert ticks(logctl) == [1, 3, 5]
