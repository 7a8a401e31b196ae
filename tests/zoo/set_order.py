"""From tick 8, traders buy from a dwindling stock in the order of a set of their names."""
import sys

import logctl
import numpy as np

NAMES = [f"trader {number}" for number in range(24)]


def trade(grain, buyers):
    stock = 1000.0
    for name in buyers:
        bought = stock / 8
        grain[NAMES.index(name)] += bought  # guilty
        stock -= bought


def main(path, mode):
    rids, grain = np.arange(len(NAMES)), np.full(len(NAMES), 100.0)
    with logctl.Writer(path) as log:
        for tick in range(20):
            grain *= 0.9
            log.set_columns("trader", rids, grain=grain)
            log.end_phase("eat")
            buyers = set(NAMES if tick >= 8 else [])
            trade(grain, sorted(buyers) if mode == "fixed" else buyers)
            log.set_columns("trader", rids, grain=grain)
            log.end_phase("trade")
            log.end_tick(tick)


if __name__ == "__main__":
    main(*sys.argv[1:])
