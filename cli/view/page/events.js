// The events of the shown tick, with those that differ first.
import { byId, make } from "logctl/dom.js";
import { sidesOf } from "logctl/frame.js";
import { firstRows, headsOf, makeRow } from "logctl/sheet.js";
import { grouped } from "logctl/text.js";
import { BY_ERROR } from "logctl/view.js";

/**
 * @typedef {{table: import("logctl/source.js").Table, frame: import("logctl/frame.js").Frame}}
 *     Events
 */

const MOST_LISTED = 8;

/** @type {Map<string, boolean>} the lists that the user has opened or closed */
const opened = new Map();

/**
 * @param {Events} events
 * @param {boolean} isOpen unless the user has chosen
 */
function makeList({ table, frame }, isOpen) {
  const rows = firstRows(frame, { sort: BY_ERROR, descending: true, limit: MOST_LISTED });
  const counts = sidesOf(frame).map((side) => grouped(frame.rows[side]));
  const summary = make("summary", "", `${table.name} `,
    make("span", "hint", new Set(counts).size > 1 ? `${counts[0]} in A, ${counts[1]} in B`
      : counts[0]),
    make("span", "hot", frame.differing > 0 ? ` ${grouped(frame.differing)} differing` : ""));
  const head = make("tr", "", ...headsOf(table, frame).map(([, label]) => make("th", "", label)));
  const more = frame.total > rows.length ? `Choose table ${table.name} to see the rest.` : "";
  const list = make("details", "", summary, make("div", "",
    make("table", "", head, ...rows.map((row) => makeRow(table, frame, row))),
    make("p", "hint", more)));
  list.toggleAttribute("open", opened.get(table.name) ?? isOpen);
  summary.onclick = () => opened.set(table.name, !list.hasAttribute("open"));
  return list;
}

/** @param {Events[]} all */
export function showEvents(all) {
  byId("events").replaceChildren(...all.map((events) => makeList(events, all.length <= 2)));
  if (all.length === 0) byId("events").append(make("p", "hint", "None."));
}
