"""The Mesa recorder, beside Mesa's own DataCollector."""
import re
from operator import attrgetter
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import logctl
from logctl.mesa import Recorder

mesa = pytest.importorskip("mesa")
pyarrow = pytest.importorskip("pyarrow")


class Sheep(mesa.Agent):
    energy = None  # The newest DataCollector takes no missing attribute.

    def __init__(self, model):
        super().__init__(model)
        self.x, self.grown = self.random.randrange(100), False

    def step(self):
        self.x, self.grown = self.x + self.random.choice([-1, 1]), True
        if self.random.random() < 0.1:
            type(self)(self.model)
        if self.random.random() < 0.1:
            self.remove()


class Wolf(mesa.Agent):
    x, energy = 0, 3

    def step(self):
        self.energy += self.random.random()


class Hills(mesa.Model):
    def __init__(self):
        super().__init__(rng=7)
        self.animals = [kind(self) for kind in [Sheep] * 30 + [Wolf] * 3]
        self.rain = 0

    def step(self):
        self.rain = self.random.random()
        self.agents.shuffle_do("step")

    def count(self, kind=Sheep):
        return len(self.agents_by_type[kind])

    def is_wet(self, agent):
        return agent.x < 100 * self.rain


BY_TYPE = {Wolf: {"energy": "energy"}}
STEPS = 40


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    path = tmp_path_factory.mktemp("mesa") / "run.log"
    model = Hills()
    of_model = {"rain": "rain", "all": lambda model: len(model.agents), "sheep": model.count,
                "wolves": [model.count, [Wolf]]}
    of_agents = {"kind": lambda agent: type(agent).__name__, "x": [getattr, ["x"]],
                 "energy": "energy", "grown": "grown", "wet": model.is_wet}
    reporters = of_model, of_agents, BY_TYPE
    collector, sheep = mesa.DataCollector(*reporters), []
    with Recorder(path, *reporters, types={"agent.x": "i16"}) as recorder:
        for _ in range(STEPS):
            collector.collect(model)
            recorder.collect(model)
            sheep.append({agent.unique_id for agent in model.agents_by_type[Sheep]})
            model.step()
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
                                   "grown": "bool", "wet": "bool"}
    agents = collector.get_agent_vars_dataframe()
    assert replayed(log, "agent", list(agents)) == collected(agents)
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


@pytest.mark.parametrize("value", [2**53 + 1, np.int64(2**53 + 1), "rich", (1, 2)])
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


@pytest.mark.parametrize("reporters", [({"w": "welth"},), (None, {"w": "welth"}),
                                       (None, None, {mesa.Agent: {"w": "welth"}})])
def test_a_misspelt_attribute_is_refused(pair, tmp_path, reporters):
    with pytest.raises(logctl.Error, match="has the attribute 'welth'"):
        with Recorder(tmp_path / "run.log", *reporters) as recorder:
            recorder.collect(pair[0])


def test_a_model_reporter_that_needs_the_model_gets_it(tmp_path):
    class Observer:
        def look(self, model):
            return model.rain + 1

    reporters = {"a": Observer().look, "b": attrgetter("rain")}
    with Recorder(tmp_path / "run.log", reporters) as recorder:
        recorder.collect(Hills())
    assert replayed(logctl.open(tmp_path / "run.log"), "model", None) == [(0, 0, 1, 0)]


@pytest.mark.parametrize("reporter", [3, [len], [len, 3], ["x", []]])
def test_what_is_no_reporter_is_refused(tmp_path, reporter):
    with pytest.raises(logctl.Error, match="the reporter x must be"):
        Recorder(tmp_path / "run.log", None, {"x": reporter})


@pytest.mark.parametrize("form", [tuple, list, np.array])
def test_positions_are_vectors(pair, tmp_path, form):
    model, first, second = pair
    with Recorder(tmp_path / "run.log", None, {"at": "at", "cell": "where"},
                  types={"agent.cell": "i16"}) as recorder:
        first.at, second.at, first.where = form([0, 1]), form([2, 3]), form([7, 8])
        recorder.collect(model)
        model.step()
        first.at = form([1, 2, 3])
        with pytest.raises(logctl.Error, match="agent.at needs .* one fixed length"):
            recorder.collect(model)
        first.at = form([0.5, 1])
        recorder.collect(model)
    log = logctl.open(tmp_path / "run.log")
    assert log.window(table="agent").array("at").tolist() == [[[0, 1], [2, 3]], [[0.5, 1], [2, 3]]]
    assert log.tables["agent"]["cell[1]"] == "i16"
    assert log.at(0, "agent").mask("cell[1]").tolist() == [True, False]


def test_a_model_in_the_form_of_mesa_4(tmp_path):
    """A stand-in: the time is a float, there are no steps, and a layer is a plain array."""
    heat = np.zeros((3, 2), np.float32)
    model = SimpleNamespace(time=0.0, agents=[SimpleNamespace(unique_id=1, x=5)], heat=heat)
    with Recorder(tmp_path / "run.log", {"heat": "heat"}, {"x": "x"}) as recorder:
        for model.time in (0.0, 1.0, 2.0):
            heat[2, 1] = model.time
            recorder.collect(model)
        model.time = 2.5
        with pytest.raises(logctl.Error, match="model.time is 2.5"):
            recorder.collect(model)
        recorder.collect(model, 25)
    log = logctl.open(tmp_path / "run.log")
    assert [row[0] for row in replayed(log, "agent", "x")] == [0, 1, 2, 25]
    recorded = log.window(table="heat").array("heat")
    assert recorded.dtype == np.float32 and recorded[:, 2, 1].tolist() == [0, 1, 2, 2]


def test_the_manuals_example_gives_back_positions_and_layers(tmp_path, monkeypatch):
    page = (Path(__file__).resolve().parents[3] / "docs/ensembles.md").read_text()
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(re.search(r"^```python\n(.*?)^```", page, re.M | re.S)[1], names)
    assert names["paths"].shape == (50, 10, 2) and names["grass"].shape == (50, 30, 20)
    model = names["Meadow"](1)
    for positions, grass in zip(names["paths"], names["grass"]):
        assert positions.tolist() == [list(sheep.cell.coordinate) for sheep in model.agents]
        assert np.array_equal(grass, model.grid.grass.data)
        model.step()
