"""bisect of many runs, held to bisect of each two."""
import json
from itertools import combinations

import numpy as np
import pytest

OPTIONS = [["--abs", 0.35], ["--rel", 0.03, "--abs", "n=1"], ["--keys", "n,note"],
           ["--abs", 0.25, "--rids", "0,2", "--from", 3, "--to", 15],
           ["--abs", 0.45, "--common-ticks", "--overlap"], ["--ignore", "x", "--abs", 2]]


def run_text(random):
    """Each run wanders off a little. Some end early, skip a tick, lose a row or meet a NaN."""
    lines = ["tick,id,x,n,note"]
    x, n = np.array([-10.0, 0, 10]), np.array([-1, 0, 50])
    for tick in range(20 if random.random() < 0.8 else random.integers(8, 20)):
        x += random.choice([-0.1, 0, 0.1], 3, p=[0.1, 0.8, 0.1]) * [1, 0.1 * (tick > 12), 1]
        n += random.random(3) < 0.015
        rare = random.random(4) < 0.006
        if tick < 5 or not rare[0]:
            lines += [f"{tick},{rid},{np.nan if rare[1] else x[rid]},{n[rid]},s{rare[2]}"
                      for rid in range(3 - rare[3])]
    return "\n".join(lines) + "\n"


@pytest.mark.parametrize("seed", range(18))
def test_groups_split_where_their_pairs_differ(logctl, seed):
    random = np.random.default_rng(seed)
    options = OPTIONS[seed % len(OPTIONS)]
    logs = [f"{run}.log" for run in range(9)]
    for log in logs:
        logctl("append", log, "--type", "x=f64,n=i32", input=run_text(random))

    def bisect(*runs):
        return json.loads(logctl("bisect", *runs, "--json", *options, check=False).stdout)

    ticks = {pair: bisect(*pair)["tick"] for pair in combinations(logs, 2)}
    report = bisect(*logs)
    for split in report["splits"]:
        runs = sorted(sum(split["groups"], []))
        parted = {pair: ticks[pair] for pair in combinations(runs, 2) if ticks[pair] is not None}
        assert split["tick"] == min(parted.values())
        for group in split["groups"]:
            assert all(parted.get(pair) != split["tick"] for pair in combinations(group, 2))
    assert all(ticks[pair] is None for group in report["groups"] for pair in combinations(group, 2))
