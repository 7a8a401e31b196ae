// A frame is one table at one moment: the rows that either run has, and how they differ.

const ARRAYS = {
  bool: Uint8Array, u8: Uint8Array, u16: Uint16Array, u32: Uint32Array, u64: BigUint64Array,
  i8: Int8Array, i16: Int16Array, i32: Int32Array, i64: BigInt64Array, f32: Float32Array,
  f64: Float64Array,
};

/**
 * @typedef {object} Cells one key in one run
 * @property {string} type
 * @property {InstanceType<ARRAYS[keyof ARRAYS]> | null} values
 * @property {string[] | null} strings
 * @property {string | null} scale of a fixed-point key
 * @property {Uint8Array} mask the rows that have the cell
 * @property {Float64Array} [numbers] kept by numbersOf
 */

/**
 * @typedef {object} Frame
 * @property {string} tick
 * @property {(string | null)[]} hashes null if the run has no cells at this tick
 * @property {boolean[]} recorded
 * @property {(string | null)[][]} phases in each run: null if it stays, and "" if it has no name
 * @property {number | null} phase null at the tick's end
 * @property {string | null} not_compared why not
 * @property {number} total rows in the table; this and the next three count them all
 * @property {number[]} rows
 * @property {number[]} not_finite
 * @property {number} differing
 * @property {number} count rows in the frame
 * @property {boolean} is_thinned
 * @property {number} top if they are fewer, so many at each end of a sorted list are among them
 * @property {number} stride of a thinned grid
 * @property {BigUint64Array} rids of the first rows,
 * @property {string[]} names and of the rest
 * @property {Uint8Array[]} masks the rows that each run has
 * @property {Float64Array | null} errors as in logctl_paired_rows: below 0 if the row is the same
 * @property {Map<string, {differs: Uint8Array | null, sides: (Cells | null)[]}>} columns
 */

/**
 * Puts arrays in the place of their offsets.
 * @param {any} answer
 * @returns {Frame}
 */
export function decodeFrame(answer) {
  const { buffer, start, count } = answer;
  /** @type {(type: keyof ARRAYS, offset: number | null, length?: number) => any} */
  const array = (type, offset, length = count) =>
    offset === null ? null : new ARRAYS[type](buffer, start + offset, length);
  /** @type {(offset: number | null) => Uint8Array} */
  const mask = (offset) => array("u8", offset, Math.ceil(count / 8));
  const columns = new Map();
  for (const { column, differs, sides } of answer.columns) {
    columns.set(column, { differs: mask(differs), sides: sides.map((/** @type {any} */ cells) =>
      cells && { ...cells, values: array(cells.type, cells.values), mask: mask(cells.mask) }) });
  }
  return { ...answer, columns, masks: answer.masks.map(mask), errors: array("f64", answer.errors),
    rids: array("u64", answer.rids, count - answer.names.length) };
}

/** @type {(mask: Uint8Array | null, row: number) => boolean} */
export const hasBit = (mask, row) => mask !== null && (mask[row >> 3] >> (row & 7) & 1) === 1;

/**
 * The runs that have cells at this tick: 0 for A, and 1 for B.
 * @param {Frame} frame
 */
export const sidesOf = ({ hashes }) => [0, 1].filter((side) => hashes[side]);

/** @type {(frame: Frame, name: string, side: number) => Cells | null} */
export const cellsOf = (frame, name, side) => frame.columns.get(name)?.sides[side] || null;

/**
 * A column's values as doubles, with NaN where a row has none. A tag is 1 or 0.
 * @type {(frame: Frame, name: string, side: number) => Float64Array}
 */
export function numbersOf(frame, name, side) {
  const cells = cellsOf(frame, name, side);
  if (!cells) return new Float64Array(frame.count).fill(NaN);
  if (!cells.numbers) {
    const { values, mask, type } = cells;
    const numbers = cells.numbers = !values
      ? new Float64Array(frame.count).fill(type === "tag" ? 1 : NaN)
      : values instanceof BigInt64Array || values instanceof BigUint64Array
        ? new Float64Array(frame.count).map((_, i) => Number(values[i])) : new Float64Array(values);
    const scale = Number(cells.scale);
    for (let i = 0; scale && i < numbers.length; i++) numbers[i] /= scale;
    for (let i = 0; i < numbers.length; i++) {
      if (mask[i >> 3] === 255) i |= 7;
      else if (!hasBit(mask, i)) numbers[i] = type === "tag" ? 0 : NaN;
    }
  }
  return cells.numbers;
}

/** @type {(frame: Frame, row: number) => string} */
export const ridAt = ({ rids, names }, row) =>
  row < rids.length ? String(rids[row]) : names[row - rids.length];

/**
 * @param {Frame} frame
 * @param {string | undefined} rid
 * @returns {number} its row, or -1
 */
export function findRow({ rids, names }, rid) {
  if (rid === undefined) return -1;
  if (names.includes(rid)) return rids.length + names.indexOf(rid);
  return /^\d+$/.test(rid) ? rids.indexOf(BigInt(rid)) : -1;
}
