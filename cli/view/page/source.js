// What the page can ask about the runs, whether a server or the page itself holds them.

/** @typedef {"a" | "b"} Side */
/** @typedef {import("logctl/frame.js").Frame} Frame */

/**
 * @typedef {object} Key
 * @property {string} name
 * @property {string} column
 * @property {string} type
 * @property {boolean} cosmetic
 * @property {boolean} binary
 * @property {Record<string, string> | null} labels
 */

/**
 * @typedef {object} Table
 * @property {string} name
 * @property {boolean} event
 * @property {boolean} string_rids
 * @property {boolean} hex_rids
 * @property {number[] | null} shape
 * @property {Key[]} keys
 */

/**
 * @typedef {object} Run
 * @property {string} name
 * @property {string | null} first_tick
 * @property {string | null} last_tick
 * @property {string | number} tick_count
 * @property {boolean} live
 * @property {number | null} dt
 * @property {Record<string, string>} meta
 * @property {string | null} damage
 */

/** @typedef {Record<"abs" | "rel" | "ulp" | "ignore" | "keys", string[]>} Options */
/** @typedef {{runs: Run[], tables: Table[], options: Options & {cosmetic?: boolean}}} Overview */

/** @typedef {{side: Side, table: string, tick: bigint, phase: number | null}} Place */
/** @typedef {"next" | "previous"} Move */
/**
 * @typedef {Place & {move?: Move, key?: string[], most?: number, thin?: number, rid?: string}}
 *     FrameQuery
 */
/** @typedef {{live: boolean, cells: {column: string, text: string | null}[]}} Row */

/** @typedef {(number | string | null)[]} Samples numbers, "nan", "inf" or "-inf"; null if absent */
/**
 * @typedef {object} Series
 * @property {string[]} ticks
 * @property {Record<string, Samples>} columns a row's values, or the table's means
 * @property {Record<string, Samples>} [min]
 * @property {Record<string, Samples>} [max]
 */
/**
 * @typedef {{side: Side, table: string, rid?: string, from: bigint, to: bigint, points: number}}
 *     SeriesQuery
 */

/**
 * @typedef {{key: string, rid: string, a: unknown, b: unknown, ulp?: number | null,
 *     label?: string | null}} Difference
 */
/**
 * @typedef {object} Finding the fields of `bisect --json` that the page reads
 * @property {"cells" | "span" | null} reason
 * @property {string | null} tick
 * @property {number | null} count
 * @property {number | null} rows
 * @property {Difference | null} largest
 * @property {{name: string | null} | null} phase
 */
/** @typedef {{json: Finding, text: string, isPartial?: boolean}} Verdict */
/** @typedef {{ticks: string[], rows: Samples, max_error: Samples, next: string | null}} Spread */

/**
 * @typedef {object} Source
 * @property {string} leftOut what a recorded page lacks
 * @property {() => Promise<Overview>} overview
 * @property {(query: FrameQuery) => Promise<Frame>} frame
 * @property {(place: Place, rid: string) => Promise<Row>} row
 * @property {(query: SeriesQuery) => Promise<Series>} series
 * @property {(options: Options, signal: AbortSignal) => Promise<Verdict>} verdict
 * @property {(options: Options, signal: AbortSignal, from?: string) => Promise<Spread>} spread
 */

/** @type {(keyof Options)[]} */
export const OPTION_NAMES = ["abs", "rel", "ulp", "ignore", "keys"];

/**
 * The verdict writes its tick as a number, which a double may be too short for.
 * @param {string} text
 */
export function parseAnswer(text) {
  return JSON.parse(text.replace(/([{,]\s*"tick": ?)(\d+)/g, '$1"$2"'));
}

/** @param {Samples[number] | undefined} sample */
export function sampleNumber(sample) {
  return sample === "inf" ? Infinity : sample === "-inf" ? -Infinity
    : sample === null ? NaN : Number(sample);
}

/** @typedef {{first: bigint, last: bigint, step: bigint}} Span step is the mean gap of ticks */

/**
 * @param {Run[]} runs
 * @returns {Span | null} null if none has a tick
 */
export function spanOf(runs) {
  /** @type {Span | null} */
  let span = null;
  for (const run of runs) {
    if (run.first_tick === null || run.last_tick === null || Number(run.tick_count) === 0) continue;
    const first = BigInt(run.first_tick), last = BigInt(run.last_tick);
    const gaps = BigInt(run.tick_count) - 1n;
    if (!span) span = { first, last, step: gaps > 0n ? (last - first) / gaps || 1n : 1n };
    if (first < span.first) span.first = first;
    if (last > span.last) span.last = last;
  }
  return span;
}

/** @type {(tick: bigint, span: Span) => bigint} */
export const clampTick = (tick, { first, last }) =>
  tick < first ? first : tick > last ? last : tick;

/** @type {(tick: bigint | string, span: Span) => number} */
export const fractionOf = (tick, { first, last }) =>
  last > first ? Number(BigInt(tick) - first) / Number(last - first) : 0.5;

/** @type {(fraction: number, span: Span) => bigint} */
export const tickAt = (fraction, span) =>
  clampTick(span.first + BigInt(Math.round(fraction * Number(span.last - span.first))), span);
