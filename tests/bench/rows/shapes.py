"""Worlds in which a tick changes a tiny part, each at two sizes ten times apart."""

import json
import subprocess
import time
from dataclasses import dataclass

from bench import require, run
from result import LIMIT, Cost, Result

LINEAR = 15  # times the cost, for ten times the size


@dataclass
class Use:
    cost: Cost
    megabytes: float
    done: subprocess.CompletedProcess


def use(bench, *command, output=None, status=0):
    """The median cost of a command, and its peak memory."""
    peak = bench.scratch / "peak"
    words = [str(word) for word in ("time", "-q", "-f", "%M", "-o", peak, *command)]
    cost, done = bench.time(lambda: subprocess.run(words, capture_output=True, text=True), output)
    require(done.returncode == status, f"{' '.join(words[6:])}: {done.stderr}")
    return Use(cost, int(peak.read_text()) * 1024 / 1e6, done)


def logctl(bench, *arguments, **options):
    return use(bench, bench.build / "cli/logctl", *arguments, **options)


def write(bench, shape, size, *other):
    log = bench.scratch / f"{shape}-{size}{''.join(other)}.log"
    return log, use(bench, *bench.program("shapes"), shape, log, size, *other, output=log)


def export(bench, log, kind):
    out = bench.scratch / f"out.{kind}"
    return logctl(bench, "materialize", log, "--format", kind, "-o", out, output=out)


def at_two_sizes(unit, size, measure, megabytes=None, within=LINEAR):
    """`measure` gives a Use for each thing that it tries at one size."""
    small, large = measure(size // 10), measure(size)
    workload, tenth = f"{size:,} {unit}", f"{size // 10:,}"
    for what, ours in large.items():
        yield Result(what, workload, "ms", ours.cost * 1e3, tenth, small[what].cost * 1e3,
                     within=within)
        if megabytes:
            yield Result(f"{what}, memory", workload, "MB", ours.megabytes, LIMIT, megabytes,
                         within=1, note=f"{small[what].megabytes:.0f} MB at {tenth}")
        else:
            yield Result(f"{what}, memory", workload, "MB", ours.megabytes, tenth,
                         small[what].megabytes, within=LINEAR)


def cpu_at_two_sizes(unit, size, measure):
    """By CPU time, since waits for the disk grow in step with the size, and would hide the rest."""
    small, large = measure(size // 10), measure(size)
    for what, ours in large.items():
        yield Result(f"CPU to {what}", f"{size:,} {unit}", "ms", ours.cost.cpu * 1e3,
                     "a tenth of the size", small[what].cost.cpu * 1e3, within=LINEAR)


def many_phases(bench):
    def measure(count):
        log, _ = write(bench, "phases", count)
        outs = {verb: log.with_suffix(f".{verb}") for verb in ("slice", "dump")}
        uses = {verb: logctl(bench, verb, log, "-o", out, output=out) for verb, out in outs.items()}
        bench.logctl("append", log.with_suffix(".appended"), outs["dump"])
        for copy in outs["slice"], log.with_suffix(".appended"):
            require(bench.verified_hashes(copy) == bench.verified_hashes(log), "a copy of phases")
        return uses

    yield from cpu_at_two_sizes("phases a tick", 4000, measure)


def each_key(bench):
    def measure(count):
        log, writing = write(bench, "each-key", count)
        other, _ = write(bench, "each-key", count, "other")
        rows, in_rows = write(bench, "each-row", count)
        for each in log, rows:
            require(len(bench.verified_hashes(each).splitlines()) > count, "a key in each tick")
        return {"write": writing, "write in new rows": in_rows,
                "diff": logctl(bench, "diff", log, other, status=1)}

    yield from cpu_at_two_sizes("keys and ticks", 20_000, measure)


def metadata(bench):
    def measure(count):
        log, writing = write(bench, "metadata", count)
        stored = json.loads(bench.logctl("info", log, "--json"))["metadata"]
        require(len(stored) == count, "metadata")
        return {"write": writing}

    yield from cpu_at_two_sizes("flushes with new metadata", 10_000, measure)


def rare_keys(bench):
    def measure(rows):
        log, writing = write(bench, "rare-keys", rows)
        row = logctl(bench, "materialize", log, "--rids", 7)
        require(len(row.done.stdout.splitlines()) == 2, "materialize --rids")
        return {"write": writing, "verify": logctl(bench, "verify", log), "read one row": row}

    yield from at_two_sizes("rows, 500 rare keys", 1_000_000, measure, megabytes=200)


def tables(bench):
    def measure(count):
        log, _ = write(bench, "tables", count)
        return {f"export {kind}": export(bench, log, kind) for kind in ("triples", "npz", "sqlite")}

    yield from at_two_sizes("tables", 5000, measure, megabytes=100)


def keys(bench):
    def write_and_verify(shape, count):
        log, writing = write(bench, shape, count)
        return {"write": writing, "verify": logctl(bench, "verify", log)}

    few = write_and_verify("keys", 50)
    for count in (5000, 50_000):
        for what, ours in write_and_verify("keys", count).items():  # of a million ticks
            yield Result(what, f"{count:,} keys, 1 changing", "us/tick", ours.cost, "50 keys",
                         few[what].cost, within=3, note=f"{ours.megabytes:.0f} MB")
    yield from at_two_sizes("ticks, a new key in each", 50_000,
                            lambda ticks: write_and_verify("growing", ticks))
    yield from at_two_sizes("columns", 33_000, lambda count: {
        "export npz": export(bench, write(bench, "wide", count)[0], "npz")})


def few_changes(bench):
    for rows in (100_000, 1_000_000):
        (log, _), (other, _) = write(bench, "quiet", rows), write(bench, "quiet", rows, "other")
        verify = logctl(bench, "verify", log)
        for what, ours in {
            "bisect --abs": logctl(bench, "bisect", log, other, "--abs", "1e-9"),
            "bisect --ignore": logctl(bench, "bisect", log, other, "--ignore", "k0"),
            "diff": logctl(bench, "diff", log, other, status=1),
            "plot": logctl(bench, "plot", log, "--key", "k0"),
            "export triples": export(bench, log, "triples"),
        }.items():
            yield Result(what, f"{rows:,} rows, 10 changing", "ms", ours.cost * 1e3, "verify",
                         verify.cost * 1e3, within=10, note=f"{ours.megabytes:.0f} MB")


def backwards(bench):
    ticks = 1000
    for creatures in (2000, 20_000):
        log = bench.scratch / f"{creatures}.log"
        run(bench.build / "sim/ecosim", "--creatures", creatures, "--ticks", ticks, "--log", log)
        back, forth = (use(bench, *bench.program("shapes"), way, log, ticks)
                       for way in ("backwards", "forwards"))
        require(back.done.stdout == forth.done.stdout, "stepping backwards")
        yield Result("step backwards", f"ecosim {creatures:,}", "us/tick", back.cost * 1e6 / ticks,
                     "a step forwards", forth.cost * 1e6 / ticks, within=5,
                     note=f"{back.megabytes:.0f} MB, beside {forth.megabytes:.0f}")


def flight_recorder(bench):
    def commits(ticks):
        _, writing = write(bench, "keep", ticks)
        spent = dict(map(str.split, writing.done.stdout.splitlines()))
        cost = Cost(float(spent["tick_seconds"]), float(spent["tick_cpu_seconds"]))
        return {"1,000 commits": Use(cost * 1000, writing.megabytes, writing.done)}

    yield from at_two_sizes("flushes, keep_ticks", 5000, commits, within=1.5)
    for rows in (2000, 20_000):
        log, out = bench.scratch / f"recorder-{rows}.log", bench.scratch / "copy"
        with subprocess.Popen([*bench.program("shapes"), "recorder", log, str(rows)]) as recorder:
            try:
                time.sleep(1.5)
                copies = {verb: logctl(bench, verb, log, "-o", f"{out}.{verb}",
                                       output=out.with_suffix(f".{verb}"))
                          for verb in ("slice", "dump")}
            finally:
                recorder.kill()
        verify = logctl(bench, "verify", f"{out}.slice")
        require(len(bench.logctl("hash", f"{out}.slice").splitlines()) >= 200, "a live slice")
        for verb, ours in copies.items():
            yield Result(f"{verb}, live", f"{rows:,} rows, keep_ticks", "ms", ours.cost * 1e3,
                         "verify of the slice", verify.cost * 1e3, note=f"{ours.megabytes:.0f} MB")


def rewinds(bench):
    for count in (20, 200):
        log, writing = write(bench, "rewinds", count)
        sliced = bench.scratch / f"sliced-{count}.log"
        bench.logctl("slice", log, "-o", sliced)
        require(bench.verified_hashes(log) == bench.verified_hashes(sliced), "slice")
        yield Result("size", f"{count} rewinds of 70 ticks", "KB", log.stat().st_size / 1e3,
                     "its slice", sliced.stat().st_size / 1e3, within=1.5 if count == 200 else None,
                     note=f"{writing.cost.wall:.2f} s and {writing.megabytes:.0f} MB to write")


def wide_input(bench):
    def measure(columns):
        header, commas, log = (bench.scratch / name for name in ("h.csv", "c.csv", "wide.log"))
        header.write_text("tick,rid," + ",".join(f"c{i}" for i in range(columns)) + "\n")
        commas.write_text("tick,rid,x\n" + "," * 10 * columns + "\n")
        return {"refuse a header": logctl(bench, "append", log, header, status=2),
                "refuse 10x the commas": logctl(bench, "append", log, commas, status=2)}

    for result in at_two_sizes("columns", 6_000_000, measure, megabytes=200):
        yield result
        if result.unit == "ms":
            yield Result(result.what, result.workload, "ms", result.ours, LIMIT, 1000, within=1)
