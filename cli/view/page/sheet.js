// A table's rows as a list that sorts by any column.
import { cellClass } from "logctl/cells.js";
import { byId, make, say } from "logctl/dom.js";
import { cellsOf, hasBit, ridAt, sidesOf } from "logctl/frame.js";
import { brief, cellText, ridText } from "logctl/text.js";
import { BY_ERROR } from "logctl/view.js";

/** @typedef {import("logctl/frame.js").Frame} Frame */
/** @typedef {import("logctl/source.js").Table} Table */

/** @type {(frame: Frame, row: number) => number} */
const firstSide = (frame, row) => hasBit(frame.masks[0], row) ? 0 : 1;

/**
 * The first rows in order. Those with no value, no error or a NaN come last, either way.
 * @param {Frame} frame
 * @param {{sort: string, descending: boolean, limit: number}} order sort is "" for the rid
 */
export function firstRows(frame, { sort, descending, limit }) {
  /** @type {(row: number) => number | bigint | string} */
  const valueOf = (row) => {
    if (sort === "") return row;
    if (sort === BY_ERROR) return frame.errors && frame.errors[row] >= 0 ? frame.errors[row] : NaN;
    const cells = cellsOf(frame, sort, firstSide(frame, row));
    return cells && hasBit(cells.mask, row) ? (cells.values || cells.strings || [])[row] ?? 1 : NaN;
  };
  const values = Array.from({ length: frame.count }, (_, row) => valueOf(row));
  const rows = [...values.keys()], sign = descending ? -1 : 1;
  return rows.filter((row) => !Number.isNaN(values[row]))
    .sort((i, j) => values[i] < values[j] ? -sign : values[i] > values[j] ? sign : 0)
    .concat(rows.filter((row) => Number.isNaN(values[row])))
    .slice(0, frame.count < frame.total ? Math.min(limit, frame.top) : limit);
}

/**
 * A cell may be too narrow for two long texts, so they begin a little before they part.
 * @param {string[]} texts
 */
function whereTheyPart([a, b]) {
  let same = 0;
  while (same < a.length && a[same] === b[same]) same++;
  return [a, b].map((text) => same > 30 ? `…${text.slice(same - 12)}` : text);
}

/** @type {(table: Table, frame: Frame, row: number) => HTMLElement} */
export function makeRow(table, frame, row) {
  const rid = ridAt(frame, row), side = firstSide(frame, row), { errors } = frame;
  const line = make("tr", "", make("td", "", ridText(table, rid)));
  const isAlone = sidesOf(frame).some((each) => !hasBit(frame.masks[each], row));
  if (errors) {
    const error = errors[row];
    line.append(Number.isNaN(error) ? make("td", "hint", "not compared")
      : make("td", "differs", error < 0 ? "" : isAlone ? `only in ${"AB"[side]}`
        : error > 0 && error < Infinity ? brief(error) : "differs"));
  }
  for (const key of table.keys) {
    const text = cellText(frame, key, side, row), className = cellClass(frame, key, row, text);
    if (className === "differs" && !isAlone) {
      const [a, b] = whereTheyPart([text ?? "–", cellText(frame, key, 1, row) ?? "–"]);
      line.append(make("td", className, make("div", "a", a), make("div", "b", b)));
    } else {
      line.append(make("td", className, text ?? ""));
    }
  }
  return line;
}

/** @type {(table: Table, frame: Frame) => string[][]} what each column sorts by, and its name */
export const headsOf = (table, frame) => [["", "rid"], ...frame.errors ? [[BY_ERROR, "error"]] : [],
  ...table.keys.map(({ column }) => [column, column])];

/**
 * @param {import("logctl/view.js").Scene} scene
 * @param {import("logctl/view.js").Change} change
 */
export function showSheet({ layout, frame, rid }, change) {
  const { table, sort, descending, limit } = layout;
  const heads = headsOf(table, frame).map(([name, label]) => {
    const head = make("th", "", make("button", "", label));
    if (name === sort) head.setAttribute("aria-sort", descending ? "descending" : "ascending");
    head.onclick = () =>
      change({ sort: name, descending: name === sort && !descending ? "1" : "0" });
    return head;
  });
  const lines = firstRows(frame, layout).map((row) => {
    const line = makeRow(table, frame, row);
    line.classList.toggle("selected", ridAt(frame, row) === rid);
    line.onclick = () => change({ rid: ridAt(frame, row) });
    return line;
  });
  byId("rows").replaceChildren(make("thead", "", make("tr", "", ...heads)),
    make("tbody", "", ...lines));
  const isCut = lines.length < Math.min(limit, frame.total);
  say("rows-note", isCut ? "This page does not hold the next rows." : "");
  byId("more-rows").hidden = isCut || frame.total <= limit;
  byId("more-rows").onclick = () => change({ rows: String(limit + 500) });
}
