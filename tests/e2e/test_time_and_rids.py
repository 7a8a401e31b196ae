"""How append finds ticks and rids, and what it says of headers that it cannot use."""
import json
import math
import random
from datetime import datetime, timedelta, timezone
from fractions import Fraction
from pathlib import Path

import pytest

INPUTS = Path(__file__).resolve().parents[1] / "inputs"


def case(name):
    return (INPUTS / name).read_text()


def of(name, *rest):
    return {name: (case(name), *rest)}


@pytest.fixture(params=["file", "pipe"])
def append(request, logctl, tmp_path):
    def run(text, options="", check=True):
        if request.param == "pipe":
            return logctl("append", "run.log", *options.split(), input=text, check=check)
        (tmp_path / "in.txt").write_text(text)
        return logctl("append", "run.log", "in.txt", *options.split(), check=check)
    return run


def ticks(logctl):
    lines = logctl("hash", "run.log").stdout.splitlines()
    return [int(line.split(",")[0]) for line in lines if line[0].isdigit()]


def jsonl(*objects):
    return "".join(json.dumps(members) + "\n" for members in objects)


READ = {
    **of("all_rows_as_units.csv", "--tick-by-line --no-rid",
         "time,beacon_id,range " + " ".join(f"{i},0,{row}" for i, row in enumerate(
             case("all_rows_as_units.csv").splitlines()[1:]))),
    **of("T_beats_time.csv", "", "T,p 0,0,300,1 1,0,310,1.1 2,0,305,1.2"),
    "T beside a time with a unit": ("T,Time (s)\n300,1\n", "", "T 1,0,300"),
    "T with a unit": ("T (K),timestamp\n300,1\n", "", "T (K) 1,0,300"),
    "T alone": ("T,x\n3,1\n", "", "x 3,0,1"),
    "t beside time": ("time,t\n3,1\n", "", "time 1,0,3"),
    **of("ros_empty_frame_id.csv", "--no-rid", "field.header.seq,field.header.frame_id,field.v "
         "1700000000000000001,0,1,,0.5 1700000000020000001,0,2,,0.6"),
    **of("two_id_fields.csv", "--no-rid",
         "accel_device_id,gyro_device_id,ax 1000,0,77,88,0.5 2000,0,77,88,0.6"),
    **of("team_and_number.csv", "--rid-column team,id", 'x 0,"a,7",1 0,"h,7",0'),
    "parts printed as floats": ("t,a,b,x\n0,-3.0,7.00,1\n", "--rid-column b,a", 'x 0,"7,-3",1'),
    "parts with commas": ('t,a,b,x\n0,"p,q",r,1\n0,p,"q,r",2\n', "--rid-column a,b",
                          r'x 0,"p,q\,r",2 0,"p\,q,r",1'),
    "a name with a comma": ('t,"a,b",x\n0,5,1\n', "--rid-column a,b", "x 0,5,1"),
    "parts of triples": ("t,a,b,key,val\n0,3,7,x,1\n", "--format triples --rid-column a,b",
                         'x 0,"3,7",1'),
    **of("timestamp.csv", "", "x 1000,0,1 2000,0,2"),
    "__time": ("__time,x\n5,1\n", "", "x 5,0,1"),
    "a timestamp in a comment": ("#timestamp [ns],x\n5,1\n", "", "x 5,0,1"),
    **of("epoch_ns.csv", "--dt 1e-9", "x 1700000000123456789,0,1 1700000000128456789,0,2"),
    **of("false_off_grid.csv", "--dt 0.0001", "x 13050310986659,0,1 13050310986959,0,2"),
    "times printed short": ("t,x\n0.017,1\n0.033,2\n", "--dt 1/60", "x 1,0,1 2,0,2"),
    **of("datetime.csv", "", "x 1767263425,1,23.5 1767263426,1,23.6"),
    "dates below a title": ("Run 4\ntime;x\n1970-01-02;1\n1970-01-03;2\n", "--dt 86400",
                            "x 1,0,1 2,0,2"),
    "a date in the preamble": ("Date,Time\n2026-01-01,10:30\nstep,x,y\n0,1,2\n", "", "x,y 0,0,1,2"),
    **of("negative_frames.csv", "--tick-offset 2", "x 0,1,0 1,1,1 2,1,2"),
    "negative times": ("t,x\n-0.2,1\n0.1,2\n", "--dt 0.1 --tick-offset 2", "x 0,0,1 3,0,2"),
    "a negative offset": ("t,x\n100,1\n", "--tick-offset -100", "x 0,0,1"),
    **of("no_time_column.txt", "--tick-by-line --columns a,b,c", "a,b,c 0,0,1,0,0.5 1,0,1,0,0.7"),
    "lines of one value": ("e\n5\n6\n", "--tick-by-line --tick-offset 1", "e 1,0,5 2,0,6"),
    "lines under a comment": ("# a b\n1 2\n3 4\n", "--tick-by-line", "a,b 0,0,1,2 1,0,3,4"),
    "lines of words": ("a,b\nup,on\nup,off\n", "--tick-by-line", "a,b 0,0,up,on 1,0,up,off"),
    "a first row with a gap": ("x,y\nup,NA\non,2\n", "--tick-by-line --columns a,b",
                               "a,b 0,0,up, 1,0,on,2"),
    **of("column_pairs.csv", "--columns period,frame,px,py,bx,by",
         "period,px,py,bx,by 1,0,1,0.1,0.2,0.5,0.6"),
    **of("unit_with_space.txt", "--columns time,a,e", "a,e 0,0,1,0.01 10,0,1.1,0.02"),
    **of("repeated_names.csv", "--columns time,p,x,y,v,vx,vy", "p,x,y,v,vx,vy 0,0,,1,2,,3,4"),
    "JSON without a rid": (jsonl({"timestamp": 4, "id": 9}), "--no-rid", "id 4,0,9"),
    "JSON with parts": (jsonl({"t": 0, "a": 3, "b": 7, "x": 1}, {"x": 2, "b": 8, "a": 3, "t": 0}),
                        "--rid-column a,b", 'x 0,"3,7",1 0,"3,8",2'),
    "JSON by line": (jsonl({"x": 1}, {"x": 2}), "--tick-by-line --tick-offset 5", "x 5,0,1 6,0,2"),
    "JSON with a date": (jsonl({"time": "1970-01-01T00:01:00Z", "x": 1}), "", "x 60,0,1"),
}


@pytest.mark.parametrize("name", READ)
def test_what_is_read(append, logctl, name):
    text, options, expected = READ[name]
    assert "off the grid" not in append(text, options).stderr
    assert " ".join(logctl("materialize", "run.log").stdout.splitlines()) == "tick,rid," + expected


REFUSED = {
    **of("all_rows_as_units.csv", "",
         "looks like a date or a time of day, but is no ISO 8601 date"),
    "all rows as units": ("time,s\nnoon,a\ndusk,b\n", "", "all would be skipped"),
    "all rows as a title": ("a,b,c\nx,step,2\ny,step,3\n", "", "all would be skipped"),
    "T beside a date": ("date,T\n2026-01-01,300\n", "", "--tick-column"),
    **of("ros_empty_frame_id.csv", "", "--no-rid"),
    **of("two_id_fields.csv", "", "--no-rid"),
    **of("team_and_number.csv", "", "--rid-column team,id"),
    "a missing part": (case("team_and_number.csv"), "--rid-column team,no",
                       'no column "no" for --rid-column; its columns are "frame", "team", "id"'),
    "no tick": ("when,x\n1,2\n", "", 'the columns are "when", "x". Pass --tick-column'),
    "no such day": ("time,x\n2026-02-29,1\n", "", "no ISO 8601 date"),
    "a named month": ("time,x\n1 Mar 2026,1\n", "", "no ISO 8601 date"),
    "a fraction of a second": ("time,x\n2026-01-01 10:00:00.5,1\n", "", "pass --dt"),
    "two times on a tick": ("time,x\n1700000000.000001,1\n1700000000.000002,2\n", "--dt 1",
                            "the times 1700000000.000001 and 1700000000.000002 both fall"),
    "too late": ("time,x\n1e300,1\n", "--dt 1e-9", "too large for --dt"),
    "shifted too far": (f"t,x\n{2**64 - 1},1\n", "--tick-offset 1", "outside 0 to 2^64-1"),
    **of("negative_frames.csv", "", "--tick-offset 2"),
    **of("no_time_column.txt", "", "--tick-by-line"),
    "no names": (case("no_time_column.txt"), "--tick-by-line", "name the 3 columns with --columns"),
    **of("column_pairs.csv", "", "names only 4 of its 6; name all 6 columns with --columns"),
    **of("unit_with_space.txt", "", "name all 3 columns with --columns"),
    **of("repeated_names.csv", "", "name all 7 columns with --columns"),
    "both flags": (case("team_and_number.csv"), "--no-rid --rid-column id", "not both"),
    "a dump by line": ("ITEM: TIMESTEP\n0\n", "--tick-by-line", "drop --tick-by-line"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_what_is_refused(append, tmp_path, name):
    text, options, message = REFUSED[name]
    done = append(text, options, check=False)
    assert done.returncode == 2 and message in done.stderr
    assert not (tmp_path / "run.log").exists()


@pytest.mark.parametrize("dt", ["1e-9", "0.000003", "1/60", "1001/30000", "0.1", "2.5e2"])
def test_times_are_divided_as_fractions_are(append, logctl, dt):
    rng = random.Random(dt)
    times = [f"{seconds * 1000}.{rng.randrange(10**12):012}"[:rng.randrange(12, 24)]
             for seconds in sorted(rng.sample(range(2_000_000), 200))]
    append("time,x\n" + "".join(f"{time},1\n" for time in times), f"--dt {dt}")
    assert ticks(logctl) == [math.floor(Fraction(time) / Fraction(dt) + Fraction(1, 2))
                             for time in times]


def test_dates_are_read_as_datetime_reads_them(append, logctl):
    rng = random.Random(1)
    micros = sorted(rng.sample(range(-10**15, 4 * 10**15), 200))
    dates = [(datetime(1970, 1, 1, tzinfo=timezone.utc) + timedelta(microseconds=micro))
             .astimezone(timezone(timedelta(minutes=15 * rng.randrange(-48, 48))))
             .isoformat(rng.choice("T ")) for micro in micros]
    append("time,x\n" + "".join(f"{date},1\n" for date in dates),
           f"--dt 1e-6 --tick-offset {10**15}")
    assert ticks(logctl) == [micro + 10**15 for micro in micros]
