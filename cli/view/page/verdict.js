// Two runs under the current tolerances: the verdict, and how the difference grows.
import { byId } from "logctl/dom.js";
import { sampleNumber } from "logctl/source.js";
import { counted, ridText } from "logctl/text.js";
import { NEW_TABLE } from "logctl/view.js";

/** @typedef {import("logctl/source.js").Finding} Finding */
/** @typedef {import("logctl/source.js").Table} Table */

/** @type {(tables: Table[], key: string) => Table | undefined} */
const tableOf = (tables, key) => tables.find(({ keys }) => keys.some(({ name }) => name === key));

/**
 * @param {Finding} finding
 * @param {Table[]} tables
 */
function detailOf({ reason, count, rows, largest, phase }, tables) {
  if (reason === "span") return "No cell differs, but only one of them has that tick.";
  const table = largest && tableOf(tables, largest.key);
  if (!largest || !table) return "";
  const { labels } = table.keys.filter(({ name }) => name === largest.key)[0];
  if (/ differ$/.test(largest.label || "")) return `In ${largest.key}, the ${largest.label}.`;
  const [a, b] = [largest.a, largest.b].map((value) =>
    value === null ? "absent" : (labels && labels[String(value)]) || String(value).slice(0, 60));
  const lead = phase && phase.name ? `. Worst after ${phase.name}` : ". Worst";
  return `${counted(Number(count), "cell")} of ${counted(Number(rows), "row")}` +
    `${Number(count) > 1 ? lead : ""}: ${largest.key} ` +
    `of rid ${ridText(table, largest.rid)}, ` +
    `${a} in A and ${b} in B${largest.ulp && largest.ulp < 1e6 ? ` (${largest.ulp} ulp)` : ""}.`;
}

/**
 * @param {import("logctl/source.js").Verdict | string} verdict or the words that stand in for one
 * @param {Table[]} tables
 */
export function showVerdict(verdict, tables) {
  const finding = typeof verdict === "string" ? null : verdict.json;
  const differs = finding !== null && finding.reason !== null;
  const phase = finding && finding.phase && finding.phase.name;
  const after = phase ? `, after ${phase}` : "";
  const scope = typeof verdict !== "string" && verdict.isPartial ? "In this page, the" : "The";
  byId("verdict").className = differs ? "diverged" : "";
  byId("to-divergence").hidden = !differs;
  byId("verdict-headline").textContent = !finding ? String(verdict)
    : differs ? `${scope} runs first differ at tick ${finding.tick}${after}`
      : `${scope} runs are the same`;
  byId("verdict-detail").textContent = finding ? detailOf(finding, tables) : "";
  byId("verdict-text").textContent = typeof verdict === "string" ? "" : verdict.text;
}

/**
 * The changes that show the first divergence, with its worst row selected.
 * @param {Finding} finding
 * @param {Table[]} tables
 * @param {string | undefined} shownTable
 * @returns {import("logctl/view.js").View}
 */
export function divergenceView({ tick, largest }, tables, shownTable) {
  if (tick === null) return {};
  const table = largest && tableOf(tables, largest.key);
  const time = { tick, phase: undefined, follow: "0" };
  if (!largest || !table) return time;
  const layer = table.shape && table.shape.length === 3
    ? { layer: ridText(table, largest.rid).split(",")[0] } : {};
  return { ...table.name === shownTable ? {} : NEW_TABLE, ...time, ...layer, table: table.name,
    rid: String(largest.rid) };
}

/**
 * Yields the growth so far, each time that more of it is known.
 * @param {import("logctl/source.js").Source} source
 * @param {import("logctl/source.js").Options} options
 * @param {AbortSignal} signal
 */
export async function* loadGrowth(source, options, signal) {
  /** @type {import("logctl/timeline.js").Growth} */
  const growth = { ticks: [], rows: [], errors: [] };
  for (let from; from !== null;) {
    /** @type {import("logctl/source.js").Spread} */
    const part = await source.spread(options, signal, from);
    growth.ticks.push(...part.ticks);
    growth.rows.push(...part.rows.map(sampleNumber));
    growth.errors.push(...part.max_error.map(sampleNumber));
    from = part.next;
    yield growth;
  }
}
