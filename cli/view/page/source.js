// What the page can ask about the runs. cli/view/answers.h lists the questions. An array of two
// is for A and then B, and a tick is a string, since a double cannot hold every one.

/**
 * @typedef {object} Key
 * @property {string} name
 * @property {string} column
 * @property {string} type
 * @property {Record<string, string>[]} labels in each run
 */

/**
 * @typedef {object} Table
 * @property {string} name
 * @property {boolean} event
 * @property {boolean} string_rids
 * @property {boolean} hex_rids
 * @property {number[][]} shapes in each run; empty unless it is a grid
 * @property {Key[]} keys
 */

/** @typedef {{from: string, to: string}} Range */
/**
 * @typedef {object} Run
 * @property {string} name
 * @property {number} tick_count
 * @property {boolean} live
 * @property {string[]} notes on damage, a writer that died, and the like
 * @property {Range[]} lost
 * @property {string[][]} meta names and values
 */

/**
 * @typedef {object} Overview
 * @property {number} revision grows whenever a log changes
 * @property {Range | null} cells the ticks that can be shown
 * @property {Range | null} whole those of the timeline
 * @property {Range | null} shared those of them that two runs both cover
 * @property {number} step the mean gap between recorded ticks
 * @property {number | null} dt
 * @property {Run[]} runs
 * @property {Table[]} tables
 * @property {Record<string, string | true>} flags of the command
 */

/**
 * @typedef {object} Verdict
 * @property {string} text
 * @property {{diverged: boolean, largest: {key: string, rid: string} | null}} json
 * @property {string} tick
 * @property {number | null} phase the blamed one's number
 */

/**
 * @typedef {Range & Record<"hashed" | "undecided" | "rows" | "error", number> &
 *     {not_finite: boolean, follows: boolean, unread: boolean}} Period
 */

/**
 * @typedef {object} Growth
 * @property {string | null} text
 * @property {string | null} tick of the leap, or of what may be one
 * @property {boolean} is_leap
 */

/** @typedef {[string, number][][]} Line unbroken stretches of ticks and values */
/** @typedef {Record<"least" | "mean" | "greatest" | "not_finite", Line>} KeySeries */

/** @typedef {Record<string, string | number | bigint | string[] | undefined>} Query */
/**
 * @typedef {object} Source
 * @property {(topic: string, query: Query, signal?: AbortSignal) => Promise<any>} ask
 * @property {boolean} isServed
 */

/** The options that a served page can change. */
export const OPTION_NAMES = /** @type {const} */ (["abs", "rel", "ulp", "ignore", "keys"]);

/**
 * An answer is JSON. A frame's is followed by a zero, and by arrays from the next multiple of 8.
 * @param {ArrayBuffer} buffer
 */
export function readAnswer(buffer) {
  const bytes = new Uint8Array(buffer), zero = bytes.indexOf(0);
  const answer = JSON.parse(new TextDecoder().decode(zero < 0 ? bytes : bytes.subarray(0, zero)));
  if (answer.error) throw new Error(answer.error);
  return zero < 0 ? answer : { ...answer, buffer, start: (zero | 7) + 1 };
}

/**
 * In JSON, a byte XX that is not UTF-8 is \udcXX. In an address it is that byte again.
 * @param {Query} query an array repeats its name, and undefined leaves it out
 */
export function queryText(query) {
  /** @type {(text: string) => string} */
  const encode = (text) => text.replace(/[^\w.,-]/gu, (letter) => /\p{Cs}/u.test(letter)
    ? `%${letter.charCodeAt(0).toString(16).slice(2)}` : encodeURIComponent(letter));
  return Object.entries(query).flatMap(([name, values]) =>
    values === undefined ? [] : [values].flat().map((value) => `${name}=${encode(`${value}`)}`))
    .join("&");
}

/** @param {string} text */
export function readQuery(text) {
  const letter = /%[cd]\w%[89ab]\w|%e\w(%[89ab]\w){2}|%f\w(%[89ab]\w){3}|%[\da-f]{2}/gi;
  /** @type {(bytes: string) => string} */
  const decode = (bytes) => {
    try {
      return decodeURIComponent(bytes);
    } catch (error) {
      return bytes.replace(/%(..)/g, (_, hex) => String.fromCharCode(parseInt(`dc${hex}`, 16)));
    }
  };
  return Object.fromEntries([...text.matchAll(/(\w+)=([^&]*)/g)]
    .map(([, name, value]) => [name, value.replace(letter, decode)]));
}

/** @type {Source} */
export const served = {
  isServed: true,
  async ask(topic, query, signal) {
    const response = await fetch(`${topic}?${queryText(query)}`, { signal }).catch(() => {
      throw new Error("The server does not answer. Is logctl view still running?");
    });
    return readAnswer(await response.arrayBuffer());
  },
};

/** @type {(tick: bigint, span: Range) => bigint} */
export const clampTick = (tick, { from, to }) =>
  tick < BigInt(from) ? BigInt(from) : tick > BigInt(to) ? BigInt(to) : tick;

/** @type {(span: Range) => number} */
export const lengthOf = ({ from, to }) => Number(BigInt(to) - BigInt(from));

/** @type {(tick: bigint | string, span: Range) => number} */
export const fractionOf = (tick, span) =>
  span.from === span.to ? 0.5 : Number(BigInt(tick) - BigInt(span.from)) / lengthOf(span);

/** @type {(fraction: number, span: Range) => bigint} */
export const tickAt = (fraction, span) =>
  clampTick(BigInt(span.from) + BigInt(Math.round(fraction * lengthOf(span))), span);
