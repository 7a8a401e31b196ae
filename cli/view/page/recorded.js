// The source of a page written with -o, which answers from the frames inside it.
import { compareFrames, globMatches, rulesOf } from "logctl/compare.js";
import { decodeFrame, findRow, hasCell, numbersOf } from "logctl/frame.js";
import { OPTION_NAMES, parseAnswer } from "logctl/source.js";
import { cellText } from "logctl/text.js";

/** @typedef {import("logctl/source.js").Source} Source */
/** @typedef {import("logctl/source.js").Options} Options */
/** @typedef {import("logctl/source.js").Series} Series */
/** @typedef {import("logctl/frame.js").Frame} Frame */

/** @param {string} base64 */
async function inflate(base64) {
  const text = atob(base64), bytes = new Uint8Array(text.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = text.charCodeAt(i);
  const inflater = new (/** @type {any} */ (window).DecompressionStream)("deflate");
  const packed = /** @type {ReadableStream} */ (new Response(bytes).body);
  return decodeFrame(await new Response(packed.pipeThrough(inflater)).arrayBuffer());
}

/**
 * The mean, least and greatest of some rows' cells; null if none has one.
 * @param {Frame} frame
 * @param {string} name
 * @param {string} [rid] only this row
 */
function summarize(frame, name, rid) {
  const column = frame.columns.get(name), numbers = numbersOf(frame, name);
  const first = rid ? findRow(frame, rid) : 0, end = rid ? first + 1 : frame.count;
  let sum = 0, count = 0, least = Infinity, greatest = -Infinity;
  for (let i = first; column && column.values && i >= 0 && i < end; i++) {
    if (!hasCell(column, i)) continue;
    sum += numbers[i];
    count++;
    least = Math.min(least, numbers[i]);
    greatest = Math.max(greatest, numbers[i]);
  }
  return count > 0 ? [sum / count, least, greatest] : [null, null, null];
}

/** @type {(a: bigint, b: bigint) => number} */
const ascending = (a, b) => Number(a - b);

/** @implements {Source} */
export class Recorded {
  /** @param {string} json */
  constructor(json) {
    const page = parseAnswer(json);
    /** @type {string} */
    this.leftOut = page.left_out || "";
    /** @type {import("logctl/source.js").Overview} */
    this.run = page.run;
    /** @type {import("logctl/source.js").Verdict & {error?: string}} */
    this.firstVerdict = page.verdict;
    /** @type {Map<string, string>} by TICK/PHASE/TABLE/SIDE, with no PHASE for a tick's end */
    this.frames = new Map(Object.entries(page.frames));
    /** @type {(side: string) => bigint[]} */
    const ticksOf = (side) => [...new Set([...this.frames.keys()]
      .filter((name) => name.endsWith(side)).map((name) => BigInt(name.split("/")[0])))]
      .sort(ascending);
    this.ticks = { a: ticksOf("/a"), b: ticksOf("/b"), either: ticksOf("") };
    /** @type {{signature: string, result: ReturnType<Recorded["scan"]>} | null} */
    this.scanned = null;
  }

  async overview() {
    const runs = this.run.runs.map((run, i) => {
      const ticks = i === 0 ? this.ticks.a : this.ticks.b, has = ticks.length > 0;
      return { ...run, live: false, tick_count: ticks.length,
        first_tick: has ? `${ticks[0]}` : null,
        last_tick: has ? `${ticks[ticks.length - 1]}` : null };
    });
    return { ...this.run, runs };
  }

  /**
   * @param {import("logctl/source.js").FrameQuery} query
   * @returns {Promise<Frame>}
   */
  async frame({ side, table, tick, phase, move }) {
    const ticks = this.ticks[side];
    const earlier = ticks.filter((at) => move === "previous" ? at < tick : at <= tick).length;
    const at = ticks[Math.max(0, Math.min(ticks.length, earlier + (move === "next" ? 1 : 0)) - 1)];
    const packed = this.frames.get(`${at}/${phase}/${table}/${side}`) ||
      this.frames.get(`${at}//${table}/${side}`);
    if (!packed) {
      return { tick: at, hash: "", phases: [], phase: null, rows: 0, count: 0, rids: [],
        columns: new Map() };
    }
    const frame = await inflate(packed);
    return this.frames.has(`${at}/0/${table}/${side}`) ? frame : { ...frame, phases: [] };
  }

  /** @param {string} table */
  keysOf(table) {
    return this.run.tables.filter(({ name }) => name === table).flatMap(({ keys }) => keys);
  }

  /**
   * @param {import("logctl/source.js").Place} place
   * @param {string} rid
   */
  async row(place, rid) {
    const frame = await this.frame(place), row = findRow(frame, rid);
    const cells = this.keysOf(place.table)
      .map((key) => ({ column: key.column, text: cellText(frame, key, row) }));
    return { live: row >= 0, cells };
  }

  /** @param {import("logctl/source.js").SeriesQuery} query */
  async series({ side, table, rid, from, to, points }) {
    const all = this.ticks[side].filter((tick) => tick >= from && tick <= to);
    const ticks = all.filter((_, i) => i % Math.ceil(all.length / points) === 0);
    const names = this.keysOf(table).map(({ column }) => column);
    /** @type {(number | null)[][][]} */
    const summaries = [];
    for (const tick of ticks) {
      const frame = await this.frame({ side, table, tick, phase: null });
      summaries.push(names.map((name) => summarize(frame, name, rid)));
    }
    const [columns, min, max] = [0, 1, 2].map((part) => Object.fromEntries(
      names.map((name, k) => [name, summaries.map((summary) => summary[k][part])])));
    return { ticks: ticks.map(String), columns, ...(rid ? {} : { min, max }) };
  }

  /**
   * Compares all the frames, and gives each tick's totals.
   * @param {Options} options
   */
  async scan(options) {
    const keys = this.run.tables.flatMap((table) => table.keys), totals = [];
    const bounded = [...options.abs, ...options.rel, ...options.ulp]
      .filter((bound) => bound.includes("=")).map((bound) => bound.replace(/=[^=]*$/, ""));
    for (const glob of [...options.keys, ...options.ignore, ...bounded]) {
      if (!keys.some((key) => globMatches(glob, key))) throw new Error(`No key matches "${glob}".`);
    }
    const { a: ours, b: theirs, either } = this.ticks;
    /** @type {(ticks: bigint[], tick: bigint) => boolean} */
    const covers = (ticks, tick) => tick >= ticks[0] && tick <= ticks[ticks.length - 1];
    for (const tick of either.filter((at) => covers(ours, at) && covers(theirs, at))) {
      let count = 0, rows = 0, error = 0, worstError = -1, largest = null;
      for (const table of this.run.tables) {
        const place = { table: table.name, tick, phase: null };
        const [a, b] = await Promise.all([this.frame({ ...place, side: "a" }),
          this.frame({ ...place, side: "b" })]);
        const found = compareFrames(a, b, rulesOf(table.keys, { ...this.run.options, ...options }));
        count += found.cells;
        rows += found.rows;
        error = Math.max(error, found.largest);
        if (!found.worst || found.worst.error <= worstError) continue;
        const { key, i, j } = found.worst;
        worstError = found.worst.error;
        largest = { key: key.name, rid: String(i >= 0 ? a.rids[i] : b.rids[j]),
          a: cellText(a, key, i), b: cellText(b, key, j) };
      }
      totals.push({ tick: String(tick), count, rows, error, largest });
    }
    return totals;
  }

  /** @param {Options} options */
  totals(options) {
    const signature = JSON.stringify(options);
    if (!this.scanned || this.scanned.signature !== signature) {
      this.scanned = { signature, result: this.scan(options) };
    }
    return this.scanned.result;
  }

  /**
   * @param {Options} options
   * @returns {Promise<import("logctl/source.js").Verdict>}
   */
  async verdict(options) {
    if (OPTION_NAMES.every((name) => options[name].join() === this.run.options[name].join())) {
      if (this.firstVerdict.error) throw new Error(this.firstVerdict.error);
      return this.firstVerdict;
    }
    const first = (await this.totals(options)).find(({ count }) => count > 0);
    const { error, json } = this.firstVerdict;
    // The page has no hashes, and only one run's shapes and labels.
    if (error || json.count === null || / differ$/.test(json.largest?.label || "")) {
      throw new Error("This page cannot compare the runs with other options; logctl bisect can.");
    }
    const text = "With these tolerances, only the ticks and rows in this page were compared. " +
      `When the page was written, the verdict was:\n\n${this.firstVerdict.text || "none"}`;
    const isPartial = this.leftOut !== "";
    return { text, isPartial, json: first ? { ...first, reason: "cells", phase: null }
      : { reason: null, tick: null, count: 0, rows: 0, largest: null, phase: null } };
  }

  /** @param {Options} options */
  async spread(options) {
    const totals = await this.totals(options);
    return { ticks: totals.map(({ tick }) => tick), rows: totals.map(({ rows }) => rows),
      max_error: totals.map(({ error }) => error), next: null };
  }
}
