// A table's rows as a list that sorts by any column.
import { cellError, SAME } from "logctl/compare.js";
import { byId, make } from "logctl/dom.js";
import { hasCell } from "logctl/frame.js";
import { brief, cellText, isOddText, ridText } from "logctl/text.js";
import { BY_ERROR } from "logctl/view.js";

/** @typedef {import("logctl/scene.js").Scene} Scene */

const PAGE_ROWS = 100;

/**
 * The rows in order. Those with no value or a NaN come last, either way.
 * @param {Scene} scene
 * @param {string} sort a column, BY_ERROR, or "" for the rid
 * @param {boolean} descending
 */
function sortRows({ frame, comparison }, sort, descending) {
  const column = frame.columns.get(sort), sign = descending ? -1 : 1;
  const values = column ? column.values || column.strings || []
    : comparison && sort === BY_ERROR ? comparison.errors : frame.rids;
  /** @type {number[][]} */
  const [known, unknown] = [[], []];
  for (let i = 0; i < frame.count; i++) {
    ((column && !hasCell(column, i)) || Number.isNaN(values[i]) ? unknown : known).push(i);
  }
  const keys = /** @type {ArrayLike<number | bigint | string>} */ (values);
  known.sort((i, j) => keys[i] < keys[j] ? -sign : keys[i] > keys[j] ? sign : 0);
  return known.concat(unknown);
}

/**
 * @param {Scene} scene
 * @param {number} i a row of A, or -1
 * @param {number} j its row in B, or -1
 */
function makeRow({ layout: { table }, frame, other, rules, comparison, rid: selected }, i, j) {
  const rid = String(other && i < 0 ? other.rids[j] : frame.rids[i]);
  const row = make("tr", rid === selected ? "selected" : "", make("td", "", ridText(table, rid)));
  row.dataset.rid = rid;
  if (comparison) {
    const error = i < 0 ? Infinity : comparison.errors[i];
    row.append(make("td", "differs", error === SAME ? ""
      : i < 0 ? "only in B" : j < 0 ? "only in A" : error < Infinity ? brief(error) : "differs"));
  }
  for (const key of table.keys) {
    const text = cellText(frame, key, i) || "", rule = rules.find((each) => each.key === key);
    const cell = make("td", key.type !== "str" && isOddText(text) ? "odd" : "", text);
    if (rule && other && j >= 0 && cellError(rule, frame.columns.get(key.column), i,
      other.columns.get(key.column), j) !== SAME) {
      cell.className = "differs";
      cell.append(make("div", "b", cellText(other, key, j) || "–"));
    }
    row.append(cell);
  }
  return row;
}

/**
 * @param {Scene} scene
 * @param {import("logctl/view.js").View} view
 * @param {import("logctl/view.js").Change} change
 */
export function showSheet(scene, view, change, limit = PAGE_ROWS) {
  const { comparison, layout } = scene;
  const sort = view.sort !== undefined ? view.sort : comparison ? BY_ERROR : "";
  const descending = view.sort !== undefined ? view.descending === "1" : comparison !== null;
  const names = ["", ...comparison ? [BY_ERROR] : [],
    ...layout.table.keys.map((key) => key.column)];
  const heads = names.map((name) => {
    const head = make("th", "", make("button", "", name === BY_ERROR ? "error" : name || "rid"));
    if (name === sort) head.setAttribute("aria-sort", descending ? "descending" : "ascending");
    head.onclick = () =>
      change({ sort: name, descending: name === sort && !descending ? "1" : "0" });
    return head;
  });
  const ours = sortRows(scene, sort, descending).slice(0, limit)
    .map((i) => [i, comparison ? comparison.partners[i] : -1]);
  const theirs = comparison ? comparison.onlyInB.map((j) => [-1, j]) : [];
  const pairs = sort === BY_ERROR && descending ? theirs.concat(ours) : ours.concat(theirs);
  const rows = pairs.slice(0, limit).map(([i, j]) => makeRow(scene, i, j));
  for (const row of rows) row.onclick = () => change({ rid: row.dataset.rid });
  byId("rows").replaceChildren(make("thead", "", make("tr", "", ...heads)),
    make("tbody", "", ...rows));
  byId("more-rows").hidden = scene.frame.count + theirs.length <= limit;
  byId("more-rows").onclick = () => showSheet(scene, view, change, limit + 5 * PAGE_ROWS);
}
