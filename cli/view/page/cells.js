// The selected row's cells, in each run.
import { byId, make, say } from "logctl/dom.js";
import { findRow, hasBit, sidesOf } from "logctl/frame.js";
import { cellText, shapeOf } from "logctl/text.js";

/** @typedef {import("logctl/frame.js").Frame} Frame */
/** @typedef {import("logctl/source.js").Key} Key */

/** @type {(frame: Frame, key: Key, row: number, text: string | null) => string} */
export function cellClass(frame, key, row, text) {
  return hasBit(frame.columns.get(key.column)?.differs || null, row) ? "differs"
    : key.type.startsWith("f") && /^-?(nan|inf)/.test(text || "") ? "odd" : "";
}

/** @type {(scene: import("logctl/view.js").Scene, isServed: boolean) => void} */
export function showCells({ layout: { table, spatial }, frame, rid }, isServed) {
  const row = findRow(frame, rid), sides = sidesOf(frame);
  const lacking = sides.find((side) => !hasBit(frame.masks[side], row));
  const thing = !spatial ? "row" : shapeOf(table) ? "cell" : "point";
  say("row-note", rid === undefined ? `Click a ${thing} to see its values and its past.`
    : row < 0 && frame.count < frame.total && !isServed ? "This page does not hold that row."
      : row < 0 ? `Table ${table.name} has no such row at tick ${frame.tick}.`
        : lacking !== undefined ? `${"AB"[lacking]} has no such row at this tick.` : "");
  const lines = table.keys.flatMap((key) => {
    const texts = sides.map((side) => cellText(frame, key, side, row));
    return texts.every((text) => text === null) ? [] : [make("tr", "", make("td", "", key.column),
      ...texts.map((text) => make("td",
        `${cellClass(frame, key, row, text)} ${`${text}`.length > 20 ? "" : "short"}`,
        text ?? "–")))];
  });
  // In a long list, a cell that differs would be out of sight.
  const first = lines.filter((line) => lines.length > 24 && line.querySelector(".differs"));
  const head = make("tr", "", make("th", ""), make("th", "a", "A"), make("th", "b", "B"));
  byId("cells").replaceChildren(...sides.length > 1 && row >= 0 ? [make("thead", "", head)] : [],
    make("tbody", "", ...new Set([...first, ...lines])));
}
