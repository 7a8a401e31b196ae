// The source of a page written with -o, which looks each answer up among those inside it.
import { decodeFrame, findRow, hasBit, numbersOf } from "logctl/frame.js";
import { readAnswer } from "logctl/source.js";

/** @typedef {import("logctl/source.js").Query} Query */
/** @typedef {import("logctl/source.js").Source} Source */

/** @implements {Source} */
export class Recorded {
  /** @param {string} json */
  constructor(json) {
    const page = JSON.parse(json);
    this.isServed = false;
    /** @type {string} what the page holds, and lacks */
    this.contents = page.contents;
    /** @type {bigint[]} */
    this.ticks = page.ticks.map(BigInt);
    /** @type {Map<string, string>} deflated, in base64 */
    this.answers = new Map(Object.entries(page.answers));
  }

  /** @param {unknown[]} parts of the answer's name */
  async find(...parts) {
    const packed = this.answers.get(parts.join("/"));
    if (!packed) throw new Error(`There was no room in this page for the ${parts[0]}.`);
    const text = atob(packed), bytes = new Uint8Array(text.length);
    for (let i = 0; i < bytes.length; i++) bytes[i] = text.charCodeAt(i);
    const inflater = new (/** @type {any} */ (window).DecompressionStream)("deflate");
    const stream = /** @type {ReadableStream} */ (new Response(bytes).body);
    return readAnswer(await new Response(stream.pipeThrough(inflater)).arrayBuffer());
  }

  /** @param {Query} query */
  async frame({ table, tick, move = 0, phase, events = [] }) {
    const { ticks } = this, wanted = BigInt(`${tick}`);
    const earlier = ticks.filter((at) => Number(move) < 0 ? at < wanted : at <= wanted).length;
    const place = Math.min(earlier + Number(move) - (Number(move) < 0 ? 0 : 1), ticks.length - 1);
    const at = ticks[Math.max(0, place)];
    /** @type {(phase: unknown) => boolean} */
    const holds = (phase) => this.answers.has(`frame/${at}/${phase}/${table}`);
    const [frame, ...others] = await Promise.all([table, events].flat()
      .map((name) => this.find("frame", at, holds(phase) ? phase : "", name)));
    const phases = holds(0) || frame.phases.length < 2 ? frame.phases : [];
    return { ...frame, phases, events: others };
  }

  /**
   * There is no room for a series of every row. But a row's series is just its cells.
   * @param {Query} query
   * @param {AbortSignal} [signal]
   */
  async rowSeries({ side, table, rid, from, to = 1n << 64n }, signal) {
    /** @type {Map<string, import("logctl/source.js").KeySeries & {last?: unknown}>} */
    const keys = new Map();
    let before = null, isPartial = false;
    for (const tick of this.ticks) {
      if (tick < BigInt(`${from}`) || tick > BigInt(`${to}`)) continue;
      const frame = await this.frame({ table, tick }).then(decodeFrame, () => null);
      if (signal && signal.aborted) break;
      if (frame && !frame.recorded[Number(side)]) continue;
      const row = frame ? findRow(frame, `${rid}`) : -1;
      if (row < 0 && frame && frame.count < frame.total) isPartial = true;
      for (const [column, { sides }] of frame && row >= 0 ? frame.columns : []) {
        const cells = sides[Number(side)];
        if (!frame || !cells || !cells.values || !hasBit(cells.mask, row)) continue;
        const series = keys.get(column) || { least: [], mean: [], greatest: [], not_finite: [] };
        const value = numbersOf(frame, column, Number(side))[row], { mean } = series;
        keys.set(column, series);
        if (!Number.isFinite(value)) {
          series.not_finite.push([[`${tick}`, 1]]);
          continue;
        }
        if (series.last !== before) mean.push([]);
        mean[mean.length - 1].push([`${tick}`, value]);
        series.last = tick;
      }
      before = tick;
    }
    return { keys: [...keys].map(([column, series]) => ({ column, ...series })), next: null,
      note: isPartial && keys.size > 0 && "Thinning may have left out some of its ticks." };
  }

  /** @type {Source["ask"]} */
  async ask(topic, query, signal) {
    if (topic === "frame") return this.frame(query);
    if (topic === "series") {
      return query.rid === undefined ? this.find(topic, query.side, query.table)
        : this.rowSeries(query, signal);
    }
    const answer = await this.find(topic), { ticks } = this;
    return topic !== "run" ? answer : { ...answer,
      cells: ticks.length > 0 ? { from: `${ticks[0]}`, to: `${ticks[ticks.length - 1]}` } : null };
  }
}
