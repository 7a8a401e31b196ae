// The verdict, in the library's own words.
import { byId, make } from "logctl/dom.js";
import { clampTick } from "logctl/source.js";
import { NEW_TABLE } from "logctl/view.js";

/** @typedef {import("logctl/source.js").Verdict} Verdict */

const WEIGHTY = /^Clue|blam|system|already|\bmay\b/i;

/**
 * The headline says whether the runs differ. The blame, clues and doubts come next, and then the
 * rest. Left to the full text are the next command, the runs' names, the counts by key, and lists
 * of more than one line.
 * @param {string} text
 */
function digest(text) {
  const blocks = text.trimEnd().split(/\n(?! )/).map((block) => block.split("\n"))
    .filter(([lead, ...list]) => !/^$|^Next, |^[AB]: |^[\w ]+:( \S+ \d+,?)+$/.test(lead) &&
      !(list.length > 1 && lead.endsWith(":")));
  const at = Math.max(0, blocks.findIndex(([lead]) => lead.startsWith("The runs ")));
  const [headline] = blocks[at].splice(0, 1, ""), weighty = make("div", "weighty");
  const cells = make("div", ""), others = make("div", "");
  for (const [lead, ...list] of [...blocks.slice(at), ...blocks.slice(0, at)]) {
    const code = list.length === 1 ? [make("code", "", list[0].trim())] : [];
    (code.length > 0 ? cells : WEIGHTY.test(lead) ? weighty : others)
      .append(make("span", "", lead && `${lead} `, ...code));
  }
  return { headline, rest: [weighty, cells, others] };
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
  if (given) byId("verdict-headline").append(" ", make("code", "", `(with ${given})`));
  byId("verdict").className = json.diverged ? "diverged" : "same";
  byId("to-divergence").hidden = !json.diverged;
  byId("verdict-text").replaceChildren(make("pre", "", text));
}

/**
 * @param {import("logctl/source.js").Growth | null} growth
 * @param {import("logctl/source.js").Range | null} cells the ticks that the page can show
 */
export function showGrowth(growth, cells) {
  const tick = growth?.tick;
  byId("growth").textContent = growth?.text ?? "";
  byId("to-jump").hidden = !tick || !cells || clampTick(BigInt(tick), cells) !== BigInt(tick);
}

/** @type {(headline: string, ...detail: Node[]) => void} */
export function showNoVerdict(headline, ...detail) {
  byId("verdict").className = "";
  byId("to-divergence").hidden = true;
  byId("verdict-headline").replaceChildren(make("span", "", headline));
  byId("verdict-detail").replaceChildren(...detail);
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
  return { ...table.name === shownTable ? {} : NEW_TABLE, ...time, table: table.name,
    rid: largest.rid };
}
