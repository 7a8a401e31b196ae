// Numbers, cells and rids as text.
import { hasCell } from "logctl/frame.js";

/** @typedef {import("logctl/source.js").Table} Table */

/** @type {(count: number | bigint) => string} */
export const grouped = (count) => count.toLocaleString("en-US");

/** @type {(count: number, noun: string) => string} */
export const counted = (count, noun) => `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @type {(value: number) => string} */
const oddText = (value) => Number.isNaN(value) ? "nan" : value > 0 ? "inf" : "-inf";

/** @type {(text: string) => boolean} */
export const isOddText = (text) => /^-?(nan|inf)\b/.test(text);

/**
 * A few digits, for an axis or a legend.
 * @param {number} value
 */
export function brief(value, digits = 3) {
  if (!Number.isFinite(value)) return oddText(value);
  const size = Math.abs(value);
  if (size >= 100 && size < 1e7 && digits <= 3) return String(Math.round(value));
  const rounded = Number(value.toPrecision(digits));
  const isPlain = size === 0 || (size >= 1e-3 && size < 1e7);
  return isPlain ? String(rounded) : rounded.toExponential().replace("+", "");
}

/**
 * The fewest digits that read back as the same float.
 * @param {number} value
 * @param {string} type
 */
function floatText(value, type) {
  if (!Number.isFinite(value)) return oddText(value);
  if (Object.is(value, -0)) return "-0";
  for (let digits = 1; type === "f32" && digits <= 9; digits++) {
    const short = Number(value.toPrecision(digits));
    if (Math.fround(short) === value) return String(short);
  }
  return String(value);
}

/**
 * @param {import("logctl/frame.js").Frame} frame
 * @param {import("logctl/source.js").Key} key
 * @param {number} row
 * @returns {string | null} null if the row lacks the cell
 */
export function cellText(frame, key, row) {
  const column = frame.columns.get(key.column);
  if (!column || row < 0 || !hasCell(column, row)) return null;
  if (column.strings) return column.strings[row];
  if (!column.values) return "1";
  const value = column.values[row];
  if (column.type.startsWith("f")) return floatText(Number(value), column.type);
  return (key.labels && key.labels[String(value)]) || String(value);
}

/**
 * @param {Table} table
 * @param {string | bigint} rid
 */
export function ridText(table, rid) {
  if (table.string_rids || !/^\d+$/.test(String(rid))) return String(rid);
  if (table.hex_rids) return `0x${BigInt(rid).toString(16)}`;
  let rest = Number(rid);
  return !table.shape ? String(rid) : [...table.shape].reverse().map((size) => {
    const index = rest % size;
    rest = Math.floor(rest / size);
    return index;
  }).reverse().join(",");
}

/**
 * The rid that was typed: a name, a number in decimal or hex, or a grid's indexes.
 * @param {Table} table
 * @param {string} text
 */
export function parseRid(table, text) {
  if (table.string_rids) return text;
  const parts = text.match(/0x[\da-f]+|\d+/gi) || [];
  const { shape } = table;
  if (shape && parts.length === shape.length) {
    return String(parts.reduce((rid, part, i) => rid * shape[i] + Number(part), 0));
  }
  return parts[0] === text.trim() ? String(BigInt(parts[0])) : text.trim();
}

/**
 * A step of 1, 2 or 5 times a power of ten, no less than `least`.
 * @param {number} least
 */
export function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 5].find((factor) => factor * power >= least) || 10);
}
