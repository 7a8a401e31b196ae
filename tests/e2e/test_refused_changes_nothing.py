"""Over random logs and commands: a failure before the first new tick leaves a log as it was."""
import json
import random
import shutil

import pytest

HEADER = "tick,id,x,hp:i32\n"
# Each is a line that cannot be recorded, for the tick {}.
MISTAKES = ["{},1\n", "{},9,1,2,3\n", "{},9,1,1.5\n", "{},2,1,1\n", "{},,1,1\n", '{},9,"1,1\n']
OPTIONS = ["--rewind", "--resume"] * 2 + ["--overwrite", "--sort", "--keep-ticks 3"]
OPTIONS += [
    "--keep-ticks 2 --keep-hashes", "--meta seed=2", "--meta by=me", "--dt 0.5", "--dt 1",
    "--tick-offset 7", "--mode delta", "--mode event", "--table food", "--table fresh",
    "--type x=f32", "--type y=u8", "--precision x=0.5", "--cosmetic hp", "--dry-run"]


def frames(ticks, seed):
    """A text for each tick. The same tick and seed give the same rows."""
    return [f"{tick},1,{tick * seed},1\n{tick},2,0.25,{tick % 3}\n" for tick in ticks]


def make_log(logctl, ecosim, rng):
    """Makes run.log, and gives the ticks at which it may have the frames of seed 1."""
    ticks = range(rng.choice([0, 0, 5]), rng.randint(20, 35), rng.choice([1, 1, 2]))
    if rng.random() < 0.3:
        ecosim("--creatures", 8, "--ticks", ticks[0] + 2, "--log", "run.log")
        ticks = ticks[3:]
    folder = logctl.directory
    (folder / "a.csv").write_text(HEADER + "".join(frames(ticks, 1))[:rng.choice([None, -1])])
    (folder / "b.csv").write_text("tick,id,n\n" + "".join(f"{t},4,{t}\n" for t in ticks[::3]))
    logctl("append", "run.log", "a.csv", *rng.choice([[], ["meal=b.csv"]]), "--meta", "seed=1")
    if rng.random() < 0.5:
        logctl("prune", "run.log", "--before", ticks[1], *rng.choice([[], ["--keep-hashes"]]))
    return ticks


def random_append(logctl, rng, ticks):
    """If it fails, then before its first new tick: a file may be wrong anywhere, since it is
    checked first, but a pipe or a file that is cut short only in its first tick."""
    piped = rng.random() < 0.5
    options = sum((option.split() for option in rng.sample(OPTIONS, rng.randint(0, 3))), [])
    start = rng.choice([0, ticks[0], ticks[2], ticks[-1], ticks[-1] + 1, ticks[-1] + 9])
    given = range(start, start + rng.randint(2, 25), ticks.step)
    lines = frames(given, rng.choice([1, 1, 2]))
    kind = rng.choice(["sound", "empty", "cut", "mistake", "mistake", "mistake", "back", "stream"])
    if kind == "stream":
        data = logctl("dump", "run.log", text=False).stdout
        data = rng.choice([data, data[:rng.randint(1, 200)], data[:8] + bytes(99)])
    else:
        if kind == "cut":
            lines = [f"{start},1,2.5e-"]
        elif kind == "mistake":
            at = 0 if piped else rng.randrange(len(lines))
            lines[at] += rng.choice(MISTAKES).format(given[at])
            lines = lines[:1] if piped else lines
        elif kind == "back" and not piped:
            lines += frames(range(max(0, start - rng.randint(0, 20)), start + 2), 3)
        data = b"" if kind == "empty" else (HEADER + "".join(lines)).encode()
    (logctl.directory / "in").write_bytes(data)
    return ["append", "run.log", "-" if piped else "in", *options], data


def random_upkeep(rng, ticks):
    def tick():
        return rng.choice([0, 1, ticks[0], ticks[3], ticks[-1], ticks[-1] + 1, 999])

    source = rng.choice(["run.log", "copy.log", "a.csv", "absent.log", "cut.log"])
    overwrite = rng.choice([[], ["--overwrite"]])
    return rng.choice([
        ["slice", source, "--from", tick(), "--to", tick(), "-o", "run.log", *overwrite],
        ["salvage", source, "-o", "run.log", *overwrite],
        ["truncate", "run.log", "--after", tick()],
        ["prune", "run.log", "--before", tick(), *rng.choice([[], ["--keep-hashes"]])],
        [rng.choice(["materialize", "dump", "plot"]), source, "-o", "run.log"],
        ["diff", source, "copy.log", "--html", "run.log"],
    ]), None


def state(logctl):
    info = json.loads(logctl("info", "run.log", "--json").stdout)
    del info["bytes"]
    return logctl("hash", "run.log").stdout, info


@pytest.mark.parametrize("seed", range(20))
def test_a_failure_before_the_first_new_tick_changes_nothing(logctl, ecosim, tmp_path, seed):
    rng = random.Random(seed)
    ticks = make_log(logctl, ecosim, rng)
    shutil.copy(tmp_path / "run.log", tmp_path / "copy.log")
    (tmp_path / "cut.log").write_bytes((tmp_path / "run.log").read_bytes()[:5000])
    (tmp_path / "in").touch()
    before, files, failures = state(logctl), sorted(tmp_path.iterdir()), 0
    for _ in range(30):
        command, data = (random_append(logctl, rng, ticks) if rng.random() < 0.75
                         else random_upkeep(rng, ticks))
        done = logctl(*command, input=data, text=False, check=False)
        assert sorted(tmp_path.iterdir()) == files, command
        if done.returncode == 2 or "--dry-run" in command:
            assert state(logctl) == before, (command, data, done.stderr)
            failures += 1
        else:
            logctl("verify", "run.log")
            shutil.copy(tmp_path / "copy.log", tmp_path / "run.log")
    assert failures >= 10
