// The verdict, in the library's own words.
import { byId, make } from "logctl/dom.js";
import { shapeOf } from "logctl/text.js";
import { NEW_TABLE } from "logctl/view.js";

/** @typedef {import("logctl/source.js").Verdict} Verdict */

/**
 * The headline is the line about "The runs", and every other sentence follows it. Left to the full
 * text are the runs' names, the counts by key, and lists of more than one line.
 * @param {string} text
 */
function digest(text) {
  const blocks = text.trimEnd().split(/\n(?! )/).map((block) => block.split("\n"))
    .filter(([lead, ...list]) => !/^[AB]: |^[\w ]+:( \S+ \d+,?)+$/.test(lead) &&
      !(list.length > 1 && lead.endsWith(":")));
  const at = Math.max(0, blocks.findIndex(([lead]) => lead.startsWith("The runs ")));
  const rest = [...blocks.slice(at), ...blocks.slice(0, at)].flatMap(([lead, ...list], i) =>
    [...i > 0 ? [`${lead} `] : [], ...list.length === 1 ? [make("code", "", list[0].trim())] : []]);
  return { headline: blocks[at][0], rest };
}

/**
 * @param {Verdict} verdict
 * @param {Record<string, string | true>} flags that it was reached under
 * @param {boolean} isLive
 */
export function showVerdict({ text, json }, flags, isLive) {
  const { headline, rest } = digest(text);
  const given = Object.entries(flags).filter(([, value]) => value !== "")
    .map(([name, value]) => value === true ? `--${name}` : `--${name} ${value}`).join(" ");
  showNoVerdict(isLive ? `So far: ${headline}` : headline, ...rest);
  if (given) byId("verdict-headline").append(" ", make("code", "", `with ${given}`));
  byId("verdict").className = json.diverged ? "diverged" : "same";
  byId("to-divergence").hidden = !json.diverged;
  byId("verdict-text").replaceChildren(make("pre", "", text));
}

/** @type {(headline: string, ...detail: (Node | string)[]) => void} */
export function showNoVerdict(headline, ...detail) {
  byId("verdict").className = "";
  byId("to-divergence").hidden = true;
  byId("verdict-headline").replaceChildren(make("span", "", headline));
  byId("verdict-detail").replaceChildren(make("span", "", ...detail));
  byId("verdict-text").replaceChildren();
}

/**
 * The changes that show the first divergence, after the blamed phase, with its worst row selected.
 * @param {Verdict} verdict
 * @param {import("logctl/source.js").Table[]} tables
 * @param {string | undefined} shownTable
 * @returns {import("logctl/view.js").View}
 */
export function divergenceView({ tick, phase, json: { diverged, largest } }, tables, shownTable) {
  const time = diverged ? { tick, phase: phase?.toString(), follow: "0" } : {};
  const table = tables.find(({ keys }) => keys.some(({ name }) => name === largest?.key));
  if (!largest || !table) return time;
  const shape = shapeOf(table) || [], [height, width] = shape.slice(-2);
  const layer = shape.length > 2 ? `${Math.floor(+largest.rid / height / width)}` : undefined;
  return { ...table.name === shownTable ? {} : NEW_TABLE, ...time, layer, table: table.name,
    rid: largest.rid };
}
