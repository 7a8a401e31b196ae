"""The HTML that a notebook shows for a log and a window."""

import html
import math
from dataclasses import replace
from itertools import islice
from typing import Any, Iterable

import numpy as np

from ._batch import Batch, copy_batch
from ._codebook import Field, Table, fields_of
from ._query import Query

_ROWS, _COLUMNS, _COMPONENTS, _LINES, _CHARACTERS = 8, 16, 4, 60, 80


def _text(value: object) -> str:
    text = str(value)
    text = text if len(text) <= _CHARACTERS else text[:_CHARACTERS // 2] + "…" + text[-30:]
    return html.escape(text.encode(errors="replace").decode())


def _table(header: Iterable[object], rows: list[list[str]]) -> str:
    def line(tag: str, cells: Iterable[object]) -> str:
        return "<tr>" + "".join(f"<{tag}>{_text(cell)}</{tag}>" for cell in cells) + "</tr>"

    more = f"<p>and {len(rows) - _LINES:,} more</p>" if len(rows) > _LINES else ""
    body = "".join(line("td", row) for row in rows[:_LINES])
    return f"<table><thead>{line('th', header)}</thead><tbody>{body}</tbody></table>{more}"


def _page(title: str, summary: str, body: str) -> str:
    # The classes keep a notebook from setting text between dollar signs as a formula.
    return (f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{_text(title)}</b>: {summary}</p>'
            f"{body}</div>")


def _kind(table: Table) -> str:
    if table.shape:
        return "grid of " + " × ".join(map(str, table.shape))
    return "events" if table.events else "string rids" if table.string_rids else "rows"


def _type(field: Field) -> str:
    key = field.key
    return (("bytes" if key.is_binary else key.type) + "".join(f"[{n}]" for n in field.shape)
            + (f" / {key.scale}" if key.scale else "")
            + (f" ({', '.join(key.labels.values())})" if key.labels else "")
            + (f", rounded to {key.precision:g}" if key.precision else ""))


def log_html(path: str, ticks: str, tables: Iterable[Table], meta: dict[str, str]) -> str:
    keys = [[table.name, _kind(table), name, _type(field)]
            for table in tables for name, field in fields_of(table.columns).items()]
    body = _table(["table", "kind", "key", "type"], keys) if keys else ""
    body += _table(["metadata", "value"], [list(entry) for entry in meta.items()]) if meta else ""
    return _page(path, ticks, body)


def _rid(rid: Any, table: Table) -> str:
    if table.shape and rid < math.prod(table.shape):
        return "[" + ",".join(map(str, np.unravel_index(int(rid), table.shape))) + "]"
    return str(rid)


def _cell(batch: Batch, row: int, field: Field) -> str:
    def show(name: str) -> str:
        value = batch[name][row]
        if not batch.mask(name)[row]:
            return "–"
        if isinstance(value, bytes):
            return "0x" + value.hex()
        if field.key.scale:
            return f"{int(value) / field.key.scale:.6g}"
        if isinstance(value, np.floating):
            return f"{value:.6g}"
        return field.key.labels.get(value, str(value))

    cells = [show(name) for name in field.columns[:_COMPONENTS]]
    if not field.shape:
        return cells[0]
    return "[" + ", ".join(cells + ["…"] * (len(field.columns) > _COMPONENTS)) + "]"


def window_html(query: Query) -> str:
    """Reads only as many ticks as it takes to have the first rows."""
    everything = fields_of(query.table.columns)
    fields = dict(islice(everything.items(), _COLUMNS))
    query = query.only([name for field in fields.values() for name in field.columns[:_COMPONENTS]])
    rows: list[list[str]] = []
    for lent in replace(query, batch_bytes=1).lend("reading", row_ticks=True):
        batch = copy_batch(lent, query.table)
        rows += [[str(batch.tick[i]), _rid(batch.rid[i], query.table),
                  *(_cell(batch, i, field) for field in fields.values())]
                 for i in range(min(len(batch), _ROWS + 1))]
        if len(rows) > _ROWS:
            break
    summary = f"tick {query.t0}" if query.t0 == query.t1 else f"ticks {query.t0} to {query.t1}"
    summary += f", the first {_ROWS} rows" if len(rows) > _ROWS else "" if rows else ", no rows"
    summary += f", {_COLUMNS} of {len(everything)} columns" if len(everything) > _COLUMNS else ""
    return _page(query.table.name, summary, _table(["tick", "rid", *fields], rows[:_ROWS]))
