// The events of the shown tick.
import { byId, make } from "logctl/dom.js";
import { cellText, grouped, ridText } from "logctl/text.js";

/** @typedef {import("logctl/source.js").Table} Table */
/** @typedef {{table: Table, frames: import("logctl/frame.js").Frame[]}} Events a frame a side */

const MOST_LOADED = 500, MOST_LISTED = 8;

/** @type {Map<string, boolean>} the lists that the user has opened or closed */
const opened = new Map();

/**
 * @param {import("logctl/source.js").Source} source
 * @param {Table[]} tables
 * @param {import("logctl/scene.js").Scene} scene
 * @returns {Promise<Events[]>}
 */
export async function loadEvents(source, tables, { sides, tick, phase }) {
  const all = await Promise.all(tables.filter(({ event }) => event).map(async (table) => {
    const frames = await Promise.all(sides.map((side) =>
      source.frame({ side, table: table.name, tick, phase, most: MOST_LOADED })));
    // A run that did not record this tick answers with an earlier one.
    return { table, frames: frames.map((frame) =>
      frame.tick === tick ? frame : { ...frame, rows: 0, count: 0 }) };
  }));
  return all.filter(({ frames }) => frames.some(({ rows }) => rows > 0));
}

/**
 * @param {Events} events
 * @param {boolean} isOpen unless the user has chosen
 */
function makeList({ table, frames }, isOpen) {
  const heads = ["rid", ...table.keys.map(({ column }) => column)];
  const texts = frames.map((frame) =>
    Array.from({ length: Math.min(frame.count, MOST_LISTED) }, (_, i) =>
      [ridText(table, frame.rids[i]), ...table.keys.map((key) => cellText(frame, key, i) || "")]));
  const last = frames.length - 1, ours = texts[0], theirs = texts[last];
  const a = frames[0].rows, b = frames[last].rows;
  const areAlike = a === b && JSON.stringify(ours) === JSON.stringify(theirs);
  /** @type {(tag: string, className: string) => (texts: string[]) => HTMLElement} */
  const line = (tag, className) => (texts) =>
    make("tr", className, ...texts.map((text) => make(tag, "", text)));
  const rows = areAlike ? ours.map(line("td", ""))
    : [...ours.map(line("td", "a")), ...theirs.map(line("td", "b"))];
  const count = areAlike ? grouped(a) : `${grouped(a)} in A, ${grouped(b)} in B`;
  const more = Math.max(a, b) > MOST_LISTED ? `Choose table ${table.name} to see the rest.` : "";
  const summary = make("summary", "", `${table.name} `, make("span", "hint", count));
  const list = make("details", "", summary,
    make("div", "", make("table", "", line("th", "")(heads), ...rows), make("p", "hint", more)));
  list.toggleAttribute("open", opened.has(table.name) ? opened.get(table.name) : isOpen);
  summary.onclick = () => opened.set(table.name, !list.hasAttribute("open"));
  return list;
}

/** @param {Events[]} all */
export function showEvents(all) {
  byId("events").replaceChildren(...all.map((events) => makeList(events, all.length <= 2)));
  if (all.length === 0) byId("events").append(make("p", "hint", "None."));
}
