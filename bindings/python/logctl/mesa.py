"""Recording a Mesa model, from the same reporters as Mesa's DataCollector."""

import inspect
from contextlib import suppress
from numbers import Real
from typing import Any, Callable, Mapping

import numpy as np

from ._abi import Error
from ._convert import cell_type
from ._handle import Path
from ._writer import Writer

Reporter = str | Callable[..., Any] | list[Any]
Reporters = Mapping[str, Reporter]

_SEQUENCES = (tuple, list, np.ndarray)


class Recorder:
    """Writes table `agent`, table `model` (one row), and a table named after each agent type.

    A reporter is an attribute's name, a function, a bound method or [function, [arguments]]. None
    is an absent cell, and so is a missing attribute, unless nothing has ever had it.

    A number is an f64, because an attribute that starts at 0 often goes on with 0.5, unless `types`
    says otherwise, as in {"agent.wealth": "i64"}. A position is a vector. A model's property layer
    or 2-D array is a grid, in a table named after its reporter. What is written through `writer`,
    such as events and metadata, joins the next collected step. The other options are those of
    Writer.

    Unlike in DataCollector, an agent type's table has the agents of its subclasses too. A bound
    method or a function with arguments is given the agent first, but not the model. A cell stands
    for its coordinate. Agents get the tag `alive`, so that each has a row.
    """

    def __init__(self, path: Path, model_reporters: Reporters | None = None,
                 agent_reporters: Reporters | None = None,
                 agenttype_reporters: Mapping[type, Reporters] | None = None, *,
                 types: Mapping[str, str] | None = None, **options: Any) -> None:
        self._model = {name: _of_model(_checked(name, reporter))
                       for name, reporter in (model_reporters or {}).items()}
        self._grids: set[str] = set()
        self._agents: dict[str, tuple[type, dict[str, Reporter]]] = {}
        for kind, reporters in [(object, agent_reporters), *(agenttype_reporters or {}).items()]:
            table = "agent" if kind is object else kind.__name__
            if table in self._agents or table == "model":
                raise Error(f"{kind} would share the table {table}; give it another name")
            if reporters and "alive" in reporters:
                raise Error(f"the recorder writes {table}.alive; give the reporter another name")
            if reporters:
                self._agents[table] = kind, {name: _checked(name, reporter)
                                             for name, reporter in reporters.items()}

        # The attributes that nothing has had yet, by their tables.
        self._unseen = {(table, reporter) for table, (_, reporters) in
                        [("model", (object, model_reporters or {})), *self._agents.items()]
                        for reporter in reporters.values() if isinstance(reporter, str)}
        self._types = dict(types or {})
        keys = [f"{table}.{name}" for table, (_, names) in self._agents.items() for name in names]
        keys += [f"model.{name}" for name in self._model]
        for key in self._types:
            if key not in keys:
                raise Error(f"types names {key}, but the reporters write {', '.join(keys)}")

        self.writer = Writer(path, **options)
        try:
            for table in self._agents:
                self.writer.declare_key(f"{table}.alive", "tag")
        except BaseException:
            self.writer._handle.abandon()
            raise

    def __enter__(self) -> "Recorder":
        return self

    def __exit__(self, *failure: object) -> None:
        self.writer.__exit__(*failure)

    def close(self) -> None:
        """Returns when every collected step is durable."""
        self.writer.close()

    def collect(self, model: Any, tick: int | None = None) -> None:
        """Records the model, wholly or not at all.

        The tick is by default `model.steps`, or `model.time` since Mesa 4, which has no steps.

        Where time is not whole, pass a tick such as round(model.time / dt).
        """
        try:
            with self.writer._handle:
                self._write_agents(list(model.agents))
                self._write_model(model)
                self.writer.end_tick(_tick(model) if tick is None else tick)
        except BaseException:
            self.writer.discard_tick()
            raise

    def _write_agents(self, everyone: list[Any]) -> None:
        for table, (kind, reporters) in self._agents.items():
            agents: list[Any] = [agent for agent in everyone if isinstance(agent, kind)]
            self._check_attributes(table, agents)
            rids = _column(f"the rids of {table}", [agent.unique_id for agent in agents])
            # A row exists only while it has a cell, and every reporter may give None.
            self.writer.replace(table, rids, alive=np.ones(len(agents), bool))
            for name, reporter in reporters.items():
                self._write_column(table, name, rids, _report(reporter, agents))

    def _write_model(self, model: Any) -> None:
        self._check_attributes("model", [model])
        for table in ("model", *self._grids):
            self.writer.clear(table)
        for name, report in self._model.items():
            value = _unwrap(report(model))
            if isinstance(value, np.ndarray) and value.ndim > 1:
                self._write_grid(name, value)
            else:
                self._write_column("model", name, np.array([0]), [value])

    def _check_attributes(self, table: str, owners: list[Any]) -> None:
        """A misspelt name would record nothing, and so make any two runs look the same."""
        for name in sorted(name for other, name in self._unseen if other == table and owners):
            if not any(hasattr(owner, name) for owner in owners):
                raise Error(f"no {table} has the attribute {name!r}; if it comes later, start it "
                            "at None")
            self._unseen.remove((table, name))

    def _write_grid(self, name: str, layer: Any) -> None:
        if name == "model" or name in self._agents:
            raise Error(f"the layer {name} would share the table {name}; give it another name")
        if f"model.{name}" in self._types:
            raise Error(f"model.{name} is a layer, which keeps its array's type; convert the array")
        self.writer.set_grid(name, **{name: layer})
        self._grids.add(name)

    def _write_column(self, table: str, name: str, rids: Any, values: list[Any]) -> None:
        present = [value for value in values if value is not None]
        if not present:
            return
        if len(present) < len(values):
            rids = rids[[value is not None for value in values]]
        if hasattr(present[0], "coordinate"):
            present = [getattr(cell, "coordinate", cell) for cell in present]
        key = f"{table}.{name}"
        column = _column(key, present)
        type_ = self._types.get(key)
        if type_ is None:
            type_ = cell_type(key, column.flat[0])
            self._types[key] = type_ = type_ if type_ in ("bool", "str") else "f64"
        self.writer.declare_key(key, type_, shape=column.shape[1:])
        self.writer.set_columns(table, rids, **{name: column})


def _tick(model: Any) -> Any:
    if hasattr(model, "steps"):
        return model.steps
    if model.time % 1:
        raise Error(f"model.time is {model.time}, and a tick is a whole number; pass one, as in "
                    "collect(model, round(model.time / dt))")
    return int(model.time)


def _checked(name: str, reporter: Any) -> Reporter:
    is_call = (isinstance(reporter, list) and len(reporter) == 2 and callable(reporter[0])
               and isinstance(reporter[1], _SEQUENCES))
    if not (is_call or callable(reporter) or isinstance(reporter, str)):
        raise Error(f"the reporter {name} must be an attribute's name, a function, a bound method "
                    f"or [function, [arguments]], not {reporter!r:.60}")
    checked: Reporter = reporter
    return checked


def _report(reporter: Reporter, agents: list[Any]) -> list[Any]:
    if isinstance(reporter, str):
        return [getattr(agent, reporter, None) for agent in agents]
    if isinstance(reporter, list):
        function, arguments = reporter
        return [function(agent, *arguments) for agent in agents]
    return [reporter(agent) for agent in agents]


def _of_model(reporter: Any) -> Callable[[Any], Any]:
    """As in DataCollector, a list is not given the model, nor is a method that can do without."""
    if isinstance(reporter, str):
        return lambda model: getattr(model, reporter, None)
    if isinstance(reporter, list):
        return lambda _: reporter[0](*reporter[1])
    if inspect.ismethod(reporter) or inspect.isbuiltin(reporter):
        with suppress(TypeError, ValueError):
            inspect.signature(reporter).bind()
            return lambda _: reporter()
    return lambda model: reporter(model)


def _unwrap(value: Any) -> Any:
    """A property layer's array. Since Mesa 4 a layer is the array itself."""
    data = None if isinstance(value, np.ndarray) else getattr(value, "data", None)
    return data if isinstance(data, np.ndarray) else value


def _column(key: str, values: list[Any]) -> Any:
    """An array of numbers where that changes no value, since objects are checked one at a time."""
    kinds = set(map(type, values))
    if any(issubclass(kind, _SEQUENCES) for kind in kinds):
        try:
            cells = np.array(values, object)
        except ValueError:
            cells = np.empty(0)
        if cells.ndim < 2 or not cells.size:
            raise Error(f"{key} needs a number, a string or a sequence of one fixed length in "
                        "every row")
        return _column(key, cells.ravel().tolist()).reshape(cells.shape)
    if all(issubclass(kind, (Real, np.bool_)) for kind in kinds):
        array = np.array(values)
        # numpy's own integers would be rounded to be compared with a float.
        if array.tolist() == (values if len(kinds) == 1 else [
                value.item() if isinstance(value, np.generic) else value for value in values]):
            return array
    return np.fromiter(values, object, len(values))
