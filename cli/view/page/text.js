// Numbers, cells and rids as text.
import { escaped, legible } from "logctl/dom.js";
import { cellsOf, hasBit } from "logctl/frame.js";

/** @typedef {import("logctl/source.js").Table} Table */

/** @type {(count: number | bigint) => string} */
export const grouped = (count) => count.toLocaleString("en-US");

/** @type {(count: number, noun: string) => string} */
export const counted = (count, noun) => `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;

/**
 * A few digits, for an axis or a legend.
 * @param {number} value
 */
export function brief(value, digits = 3) {
  const size = Math.abs(value), whole = size < 1e7 ? Math.floor(Math.log10(size)) + 1 : 0;
  const rounded = Number(value.toPrecision(Math.max(digits, whole)));
  const isPlain = size === 0 || (size >= 1e-3 && size < 1e7);
  return isPlain ? String(rounded) : rounded.toExponential().replace("+", "");
}

/**
 * The two ends of a range, with digits enough to show its width.
 * @type {(low: number, high: number) => string[]}
 */
export function briefRange(low, high) {
  const digits = 2 + Math.ceil(Math.log10(Math.max(-low, high) / (high - low)));
  return [low, high].map((end) => brief(end, low < high ? Math.max(3, Math.min(17, digits)) : 7));
}

/** @type {(low: number, high: number) => string} */
export const rangeText = (low, high) => [...new Set(briefRange(low, high))].join(" to ");

/**
 * As materialize prints it: the fewest digits that read back as the same float.
 * @param {Float32Array | Float64Array} values
 * @param {number} row
 */
function floatText(values, row) {
  const isSingle = values instanceof Float32Array, size = Math.abs(values[row]);
  const data = new DataView(values.buffer, values.byteOffset + row * values.BYTES_PER_ELEMENT);
  const bits = isSingle ? BigInt(data.getInt32(0, true)) : data.getBigInt64(0, true);
  const sign = bits < 0n ? "-" : "", quiet = 1n << (isSingle ? 22n : 51n);
  const payload = bits & 2n * quiet - 1n;
  if (!Number.isFinite(size)) {
    return sign + (!payload ? "inf" : payload === quiet ? "nan" : `nan(0x${payload.toString(16)})`);
  }
  let short = size;
  for (let digits = 9; isSingle && digits > 0; digits--) {
    // Halfway between two decimals, toPrecision goes up, and logctl to the even one.
    const longer = size.toExponential(digits), isTie = +longer === size && /[02468]5e/.test(longer);
    const rounded = Number(isTie ? longer.replace("5e", "e") : size.toPrecision(digits));
    if (Math.fround(rounded) === size) short = rounded;
  }
  const [lead, exponent] = short.toExponential().split("e"), power = Number(exponent);
  const isPlain = power > -5 && power < Math.max(isSingle ? 7 : 15, lead.replace(".", "").length);
  return sign + (isPlain ? short : `${lead}e${exponent[0]}${exponent.slice(1).padStart(2, "0")}`);
}

/**
 * A string, in JSON's quotes if it could otherwise be taken for another, or for an absent cell.
 * @param {string} text
 */
const quoted = (text) => /^(–?$|[ "])| $| {2}|[^\S ]/.test(text) || legible(text) !== text
  ? legible(JSON.stringify(text)).replace(/[^\S ]/g, escaped) : text;

/**
 * As history prints it: six decimals, or as many more as tell it from its neighbours.
 * @type {(integer: bigint, scale: bigint) => string}
 */
function fixedText(integer, scale) {
  const size = integer < 0n ? -integer : integer, rest = size % scale;
  for (let places = 6; ; places++) {
    const power = 10n ** BigInt(places), decimals = (2n * rest * power + scale) / (2n * scale);
    const error = 2n * (decimals * scale - rest * power);
    if (error < power && -error < power) {
      const digits = `.${`${decimals}`.padStart(places, "0")}`;
      const fraction = error === 0n ? digits.replace(/\.?0*$/, "") : digits;
      return `${integer < 0n ? "-" : ""}${size / scale}${fraction}`;
    }
  }
}

/**
 * @param {import("logctl/frame.js").Frame} frame
 * @param {import("logctl/source.js").Key} key
 * @param {number} side
 * @param {number} row
 * @returns {string | null} null if the row lacks the cell
 */
export function cellText(frame, key, side, row) {
  const cells = cellsOf(frame, key.column, side);
  if (!cells || row < 0 || !hasBit(cells.mask, row)) return null;
  const { values, strings, type, scale } = cells;
  if (!values) return strings ? quoted(strings[row]) : "1";
  if (values instanceof Float32Array || values instanceof Float64Array) {
    return scale ? `${values[row] / Number(scale)}` : floatText(values, row);
  }
  if (scale) return fixedText(BigInt(values[row]), BigInt(scale));
  return type === "bool" ? `${values[row] > 0}`
    : key.labels[side][`${values[row]}`] ?? `${values[row]}`;
}

/**
 * A grid's shape in A, or else in B; null for any other table.
 * @param {Table} table
 */
export const shapeOf = ({ shapes }) => shapes.find(({ length }) => length > 0) || null;

/**
 * @param {Table} table
 * @param {string} rid
 */
export function ridText(table, rid) {
  if (table.string_rids || !/^\d+$/.test(rid)) return quoted(rid);
  const shape = shapeOf(table) || [], place = [];
  let rest = Number(rid);
  for (const size of [...shape].reverse()) {
    place.unshift(rest % size);
    rest = Math.floor(rest / size);
  }
  return shape.length > 0 && rest === 0 ? place.join(",")
    : table.hex_rids ? `0x${BigInt(rid).toString(16)}` : rid;
}

/**
 * The rid that was typed: a name, bare or in quotes, a number in decimal or hex, or a place in a
 * grid. Any other text stays as it is, and names no row.
 * @param {Table} table
 * @param {string} text
 */
export function parseRid(table, text) {
  if (table.string_rids) {
    return /^"([^"\\\p{Cc}]|\\["\\bfnrt]|\\u[\da-f]{4})*"$/u.test(text) ? JSON.parse(text) : text;
  }
  if (/^\s*(0x[\da-f]+|\d+)\s*$/i.test(text)) return String(BigInt(text));
  const shape = shapeOf(table) || [], place = text.replace(/^.*\[|\]$/g, "").split(",");
  const isInside = place.length === shape.length &&
    place.every((index, axis) => /^\s*\d+\s*$/.test(index) && Number(index) < shape[axis]);
  return isInside ? `${place.reduce((rid, index, axis) => rid * shape[axis] + +index, 0)}` : text;
}

/**
 * A step of 1, 2 or 5 times a power of ten, no less than `least`.
 * @param {number} least
 */
export function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 5].find((factor) => factor * power >= least) || 10);
}
