// The selected row's cells, in each run.
import { cellError, SAME } from "logctl/compare.js";
import { byId, make, say } from "logctl/dom.js";
import { findRow } from "logctl/frame.js";
import { isOddText } from "logctl/text.js";

/**
 * @param {import("logctl/scene.js").Scene} scene
 * @param {import("logctl/source.js").Row[]} rows one for each of its sides, if a row is selected
 */
export function showCells({ layout, frame, other, rules, rid, sides, tick }, rows) {
  const lacking = sides.filter((_, side) => rows[side] && !rows[side].live);
  const isNowhere = lacking.length === rows.length;
  const thing = !layout.spatial ? "row" : layout.table.shape ? "cell" : "point";
  say("row-note", !rid ? `Click a ${thing} to see its values and its past.`
    : isNowhere ? `Table ${layout.table.name} has no such row at tick ${tick}.`
      : lacking.length > 0 ? `${lacking[0].toUpperCase()} has no such row at this tick.` : "");
  const texts = rows.map(({ cells }) => new Map(cells.map(({ column, text }) => [column, text])));
  const [i, j] = [frame, other].map((each) => each ? findRow(each, rid) : -1);
  const lines = layout.table.keys.flatMap((key) => {
    const shown = texts.map((cells) => cells.get(key.column));
    if (shown.every((text) => typeof text !== "string")) return [];
    const rule = rules.find((each) => each.key === key);
    const differs = rule && other && (i < 0 && j < 0 ? shown[0] !== shown[1] : cellError(
      rule, frame.columns.get(key.column), i, other.columns.get(key.column), j) !== SAME);
    return [make("tr", "", make("td", "", key.column), ...shown.map((text) => make("td",
      differs ? "differs" : text && key.type !== "str" && isOddText(text) ? "odd" : "",
      typeof text === "string" ? text : "–")))];
  });
  const head = make("tr", "", make("th", ""), make("th", "a", "A"), make("th", "b", "B"));
  byId("cells").replaceChildren(...other && !isNowhere ? [make("thead", "", head)] : [],
    make("tbody", "", ...lines));
}
