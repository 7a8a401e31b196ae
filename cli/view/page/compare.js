// Matches two frames by rid and measures each row's error, by the rules of logctl_tolerance.
import { hasCell } from "logctl/frame.js";

/** @typedef {import("logctl/frame.js").Frame} Frame */
/** @typedef {import("logctl/frame.js").Column} Column */
/** @typedef {import("logctl/source.js").Key} Key */
/** @typedef {import("logctl/source.js").Options & {cosmetic?: boolean}} Options */

/** The error of what does not differ. What differs by no number has an infinite error. */
export const SAME = -1;

/** @typedef {{key: Key, abs: number, rel: number, ulp: number}} Rule a bound not given is NaN */

/**
 * Whether a glob names the key, its column, or the vector that it is part of.
 * @param {string} glob
 * @param {Key} key
 */
export function globMatches(glob, key) {
  const names = [key.name, key.column].flatMap((name) => [name, name.replace(/\[[\d,]+\]$/, "")]);
  const pattern = glob.replace(/\[([!^]?)([^\]]+)\]|[^\w]/g, (all, not, set) =>
    set ? `[${not ? "^" : ""}${set}]` : all === "*" ? ".*" : all === "?" ? "." : `\\${all}`);
  return names.includes(glob) || names.some((name) => new RegExp(`^${pattern}$`).test(name));
}

/**
 * @param {string[]} tolerances each X or GLOB=X
 * @param {Key} key
 */
function boundOf(tolerances, key) {
  let general = NaN, own = NaN;
  for (const tolerance of tolerances) {
    const equals = tolerance.lastIndexOf("="), bound = Number(tolerance.slice(equals + 1) || NaN);
    if (!(bound >= 0 && bound < Infinity)) {
      throw new Error(`"${tolerance}" is no tolerance: write X or GLOB=X, with X at least 0.`);
    }
    if (equals < 0) general = bound;
    else if (globMatches(tolerance.slice(0, equals), key)) own = bound;
  }
  return Number.isNaN(own) ? general : own;
}

/**
 * The keys that are compared, each with its bounds.
 * @param {Key[]} keys
 * @param {Options} options
 * @returns {Rule[]}
 */
export function rulesOf(keys, options) {
  return keys
    .filter((key) => !key.cosmetic || options.cosmetic)
    .filter((key) => !options.keys.length || options.keys.some((glob) => globMatches(glob, key)))
    .filter((key) => !options.ignore.some((glob) => globMatches(glob, key)))
    .map((key) => ({ key, abs: boundOf(options.abs, key), rel: boundOf(options.rel, key),
      ulp: boundOf(options.ulp, key) }));
}

const scratch = new DataView(new ArrayBuffer(8));

/**
 * A float's place among all the floats of its width.
 * @param {number} value
 * @param {boolean} single
 */
function rankOf(value, single) {
  if (single) scratch.setFloat32(0, Math.abs(value));
  else scratch.setFloat64(0, Math.abs(value));
  const rank = single ? BigInt(scratch.getUint32(0)) : scratch.getBigUint64(0);
  return value < 0 ? -rank : rank;
}

/** @type {(column: Column, row: number) => string} */
function bytesOf({ values }, row) {
  const width = values ? values.BYTES_PER_ELEMENT : 0;
  return values ? new Uint8Array(values.buffer, values.byteOffset + row * width, width).join() : "";
}

/**
 * The error of one cell. A row of -1 is one that the run lacks.
 * @type {(rule: Rule, a: Column | undefined, i: number, b: Column | undefined,
 *     j: number) => number}
 */
export function cellError(rule, a, i, b, j) {
  const inA = a && i >= 0 && hasCell(a, i), inB = b && j >= 0 && hasCell(b, j);
  if (!inA || !inB) return inA || inB ? Infinity : SAME;
  if (!a.values || !b.values) {
    return a.type === b.type && (!a.strings || !b.strings || a.strings[i] === b.strings[j])
      ? SAME : Infinity;
  }
  const p = a.values[i], q = b.values[j];
  if (Object.is(p, q) && !Number.isNaN(p)) return SAME;
  const x = Number(p), y = Number(q), lenient = rule.abs >= 0 || rule.rel >= 0 || rule.ulp >= 0;
  if (Number.isNaN(x) && Number.isNaN(y)) {
    return lenient || bytesOf(a, i) === bytesOf(b, j) ? SAME : 0;
  }
  const error = Math.abs(typeof p === "bigint" && typeof q === "bigint" ? Number(p - q) : x - y);
  if (error === 0) return lenient || Object.is(x, y) ? SAME : 0;
  if (!Number.isFinite(error)) return Infinity;
  if (error <= rule.abs || error / Math.max(Math.abs(x), Math.abs(y)) <= rule.rel) return SAME;
  if (rule.ulp >= 0 && a.type.startsWith("f") && b.type.startsWith("f")) {
    const single = a.type === "f32" || b.type === "f32";
    if (Math.abs(Number(rankOf(x, single) - rankOf(y, single))) <= rule.ulp) return SAME;
  }
  return error;
}

/**
 * For each row of A, B's row of the same rid, or -1. Numbered rows come in the order of their rids.
 * @param {Frame} a
 * @param {Frame} b
 */
function matchRows({ rids: ours }, { rids: theirs }) {
  const partners = new Int32Array(ours.length).fill(-1);
  if (Array.isArray(ours) || Array.isArray(theirs)) {
    const rows = new Map([...theirs].map((rid, j) => [String(rid), j + 1]));
    return partners.map((_, i) => (rows.get(String(ours[i])) || 0) - 1);
  }
  for (let i = 0, j = 0; i < ours.length && j < theirs.length;) {
    if (ours[i] === theirs[j]) partners[i++] = j++;
    else if (ours[i] < theirs[j]) i++;
    else j++;
  }
  return partners;
}

/**
 * The rows of A whose cell may differ from B's: a quick pass leaves out those with the same bits.
 * @param {Column | undefined} a
 * @param {Column | undefined} b
 * @param {Int32Array} partners
 */
function suspectRows(a, b, partners) {
  if (!a || !b || a.type !== b.type || a.strings) return partners.map((_, i) => i);
  const words = a.values ? Math.ceil(a.values.BYTES_PER_ELEMENT / 4) : 0, rows = [];
  const [ours, theirs] = [a, b].map(({ values }) => !values ? new Int32Array(0)
    : values.BYTES_PER_ELEMENT < 4 ? new Int32Array(/** @type {ArrayLike<number>} */ (values))
      : new Int32Array(values.buffer, values.byteOffset, words * values.length));
  for (let i = 0; i < partners.length; i++) {
    const j = partners[i];
    let isSame = j >= 0 && hasCell(a, i) === hasCell(b, j);
    for (let k = 0; isSame && k < words; k++) {
      isSame = ours[words * i + k] === theirs[words * j + k];
    }
    if (!isSame) rows.push(i);
  }
  return rows;
}

/**
 * @typedef {object} Comparison
 * @property {Int32Array} partners for each row of A, its row in B or -1
 * @property {Float64Array} errors for each row of A, the largest error of its cells
 * @property {number[]} onlyInB rows of B
 * @property {number} rows how many differ
 * @property {number} cells how many differ
 * @property {number} largest the largest finite error, or 0
 * @property {{error: number, key: Key, i: number, j: number} | null} worst
 */

/**
 * @param {Frame} a
 * @param {Frame} b
 * @param {Rule[]} rules
 */
export function compareFrames(a, b, rules) {
  const partners = matchRows(a, b), errors = new Float64Array(a.count).fill(SAME);
  const matched = new Uint8Array(b.count);
  for (const j of partners) if (j >= 0) matched[j] = 1;
  /** @type {Comparison} */
  const result = { partners, errors, onlyInB: [], rows: 0, cells: 0, largest: 0, worst: null };
  /** @type {(error: number, key: Key, i: number, j: number) => void} */
  const count = (error, key, i, j) => {
    result.cells++;
    if (error < Infinity && error > result.largest) result.largest = error;
    if (!result.worst || error > result.worst.error) result.worst = { error, key, i, j };
  };
  for (const rule of rules) {
    const ours = a.columns.get(rule.key.column), theirs = b.columns.get(rule.key.column);
    for (const i of suspectRows(ours, theirs, partners)) {
      const error = cellError(rule, ours, i, theirs, partners[i]);
      if (error === SAME) continue;
      if (errors[i] === SAME) result.rows++;
      errors[i] = Math.max(errors[i], error);
      count(error, rule.key, i, partners[i]);
    }
  }
  for (let j = 0; j < b.count; j++) {
    if (matched[j]) continue;
    const held = rules.filter((rule) =>
      cellError(rule, undefined, -1, b.columns.get(rule.key.column), j) !== SAME);
    for (const { key } of held) count(Infinity, key, -1, j);
    if (held.length > 0) result.onlyInB.push(j);
  }
  result.rows += result.onlyInB.length;
  return result;
}
