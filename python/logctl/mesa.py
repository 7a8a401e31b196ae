"""Recording a Mesa model, from the same reporters as Mesa's DataCollector."""

from numbers import Real
from typing import Any, Callable, Mapping

import numpy as np

from ._abi import Error
from ._convert import cell_type
from ._handle import Path
from ._writer import Writer

Reporters = Mapping[str, str | Callable[[Any], Any]]


class Recorder:
    """Writes table `agent`, table `model` (one row), and a table named after each agent type.

    A reporter is an attribute's name, or a function of the model or agent. None, or a missing
    attribute, is an absent cell. A number is an f64, because an attribute that starts at 0 often
    goes on with 0.5, unless `types` says otherwise, as in {"agent.wealth": "i64"}. What is written
    through `writer`, such as events and metadata, joins the next collected step.
    """

    def __init__(self, path: Path, model_reporters: Reporters | None = None,
                 agent_reporters: Reporters | None = None,
                 agenttype_reporters: Mapping[type, Reporters] | None = None, *,
                 types: Mapping[str, str] | None = None) -> None:
        self._model = dict(model_reporters or {})
        self._agents: dict[str, tuple[type, Reporters]] = {}
        for kind, reporters in [(object, agent_reporters), *(agenttype_reporters or {}).items()]:
            table = "agent" if kind is object else kind.__name__
            if table in self._agents or table == "model":
                raise Error(f"{kind} would share the table {table}; give it another name")
            if reporters and "alive" in reporters:
                raise Error(f"the recorder writes {table}.alive; give the reporter another name")
            if reporters:
                self._agents[table] = kind, reporters

        self._types = dict(types or {})
        keys = [f"{table}.{name}" for table, (_, names) in self._agents.items() for name in names]
        keys += [f"model.{name}" for name in self._model]
        for key in self._types:
            if key not in keys:
                raise Error(f"types names {key}, but the reporters write {', '.join(keys)}")

        self.writer = Writer(path)
        for table in self._agents:
            self.writer.declare_key(f"{table}.alive", "tag")

    def __enter__(self) -> "Recorder":
        return self

    def __exit__(self, *failure: object) -> None:
        self.writer.__exit__(*failure)

    def close(self) -> None:
        """Returns when every collected step is durable."""
        self.writer.close()

    def collect(self, model: Any) -> None:
        """Records the model as tick `model.steps`, wholly or not at all."""
        everyone = list(model.agents)
        try:
            for table, (kind, reporters) in self._agents.items():
                agents: list[Any] = [agent for agent in everyone if isinstance(agent, kind)]
                rids = np.array([agent.unique_id for agent in agents])
                self._write_table(table, reporters, agents, rids)
                # A row exists only while it has a cell, and every reporter may give None.
                self.writer.set_columns(table, rids, alive=np.ones(len(agents), bool))
            self._write_table("model", self._model, [model], np.array([0]))
            self.writer.end_tick(model.steps)
        except BaseException:
            self.writer.discard_tick()
            raise

    def _write_table(self, table: str, reporters: Reporters, rows: list[Any], rids: Any) -> None:
        self.writer.clear(table)
        for name, reporter in reporters.items():
            values = ([getattr(row, reporter, None) for row in rows] if isinstance(reporter, str)
                      else [reporter(row) for row in rows])
            present = [value for value in values if value is not None]
            if not present:
                continue
            key = f"{table}.{name}"
            type_ = self._types.get(key) or cell_type(key, present[0])
            if key not in self._types:
                self._types[key] = type_ = type_ if type_ in ("bool", "str") else "f64"
            self.writer.declare_key(key, type_)
            having = rids if len(present) == len(rows) else rids[[v is not None for v in values]]
            self.writer.set_columns(table, having, **{name: _column(present)})


def _column(values: list[Any]) -> Any:
    """An array where that changes no value, since the writer checks a list one cell at a time."""
    if all(issubclass(kind, (Real, np.bool_)) for kind in set(map(type, values))):
        array = np.array(values)
        if array.tolist() == values:
            return array
    return values
