"""The Mesa recorder, beside Mesa's own DataCollector."""
import re
from pathlib import Path

import pytest

import logctl
from logctl.mesa import Recorder

mesa = pytest.importorskip("mesa")
pyarrow = pytest.importorskip("pyarrow")

from mesa.examples.advanced.wolf_sheep.agents import Sheep, Wolf  # noqa: E402
from mesa.examples.advanced.wolf_sheep.model import WolfSheep  # noqa: E402
from mesa.experimental.devs import ABMSimulator  # noqa: E402

AGENT = {"kind": lambda agent: type(agent).__name__, "x": lambda agent: agent.cell.coordinate[0],
         "energy": "energy", "grown": "fully_grown"}
BY_TYPE = {Wolf: {"energy": "energy"}}
STEPS = 40


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    path = tmp_path_factory.mktemp("mesa") / "run.log"
    model = WolfSheep(seed=7, simulator=ABMSimulator())
    reporters = model.datacollector.model_reporters, AGENT, BY_TYPE
    collector, sheep = mesa.DataCollector(*reporters), []
    with Recorder(path, *reporters, types={"agent.x": "i16"}) as recorder:
        for _ in range(STEPS):
            collector.collect(model)
            recorder.collect(model)
            sheep.append({agent.unique_id for agent in model.agents_by_type[Sheep]})
            model.simulator.run_for(1)
    return logctl.open(path), collector, sheep


def replayed(log, table, columns):
    rows = pyarrow.table(log.window(table=table, keys=columns)).to_pylist()
    return [tuple(row.values()) for row in rows]


def collected(frame):
    frame = frame.sort_index().reset_index().astype(object)
    return list(frame.where(frame.notna(), None).itertuples(index=False, name=None))


def test_the_replay_equals_the_data_collectors_tables(run):
    log, collector, _ = run
    assert log.tick_count == STEPS
    assert log.tables["agent"] == {"alive": "tag", "kind": "str", "x": "i16", "energy": "f64",
                                   "grown": "bool"}
    assert replayed(log, "agent", AGENT) == collected(collector.get_agent_vars_dataframe())
    wolves = collector.get_agenttype_vars_dataframe(Wolf)
    assert replayed(log, "Wolf", "energy") == collected(wolves)
    totals = [(tick, *values) for tick, _, *values in replayed(log, "model", None)]
    assert totals == collected(collector.get_model_vars_dataframe())


def test_dead_agents_are_gone(run):
    log, _, sheep = run
    assert sheep[0] - sheep[-1]
    for tick, living in enumerate(sheep):
        world = log.at(tick, "agent")
        assert set(world.rid[world["kind"] == "Sheep"].tolist()) == living


@pytest.fixture
def pair():
    model = mesa.Model()
    return model, mesa.Agent(model), mesa.Agent(model)


def test_an_agent_with_nothing_to_report_has_a_row_until_it_dies(pair, tmp_path):
    model, first, second = pair
    with Recorder(tmp_path / "run.log", agent_reporters={"wealth": "wealth"}) as recorder:
        for first.wealth in (None, 0, 0.5, None):
            recorder.collect(model)
            model.step()
            second.remove()
        first.remove()
        recorder.collect(model)
    assert replayed(logctl.open(tmp_path / "run.log"), "agent", "wealth") == [
        (0, 1, None), (0, 2, None), (1, 1, 0), (2, 1, 0.5), (3, 1, None)]


@pytest.mark.parametrize("value", [2**53 + 1, "rich", (1, 2)])
def test_a_value_that_does_not_fit_is_refused_and_the_run_goes_on(pair, tmp_path, value):
    model, first, second = pair
    first.wealth, second.wealth = 0.5, value
    with Recorder(tmp_path / "run.log", agent_reporters={"wealth": "wealth"}) as recorder:
        with pytest.raises(logctl.Error, match="agent.wealth"):
            recorder.collect(model)
        second.wealth = 2
        recorder.collect(model)
    assert replayed(logctl.open(tmp_path / "run.log"), "agent", "wealth") == [
        (0, 1, 0.5), (0, 2, 2)]


def test_a_misspelt_key_is_refused_before_the_log_is_made(tmp_path):
    with pytest.raises(logctl.Error, match="agent.welth, but the reporters write agent.wealth"):
        Recorder(tmp_path / "run.log", None, {"wealth": "wealth"}, types={"agent.welth": "i64"})
    assert not (tmp_path / "run.log").exists()


def test_the_manuals_example_runs(tmp_path, monkeypatch):
    page = (Path(__file__).resolve().parents[2] / "docs/ensembles.md").read_text()
    monkeypatch.chdir(tmp_path)
    exec(re.search(r"^```python\n(.*?)^```", page, re.M | re.S)[1], {})
    assert logctl.open("wolves-3.log").tick_count == 51
