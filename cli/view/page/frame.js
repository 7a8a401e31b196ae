// A frame is one table of one run at one tick, as columns.

const ARRAYS = {
  u8: Uint8Array, u16: Uint16Array, u32: Uint32Array, u64: BigUint64Array, i8: Int8Array,
  i16: Int16Array, i32: Int32Array, i64: BigInt64Array, f32: Float32Array, f64: Float64Array,
};

/**
 * @typedef {object} Column
 * @property {string} type
 * @property {InstanceType<ARRAYS[keyof ARRAYS]> | null} values
 * @property {(string | null)[] | null} strings
 * @property {Uint8Array} mask a bit for each row that has the cell
 * @property {Float64Array} [numbers] kept by numbersOf
 */

/**
 * @typedef {object} Frame
 * @property {bigint} tick
 * @property {string} hash
 * @property {(string | null)[]} phases
 * @property {number | null} phase
 * @property {number} rows in the table
 * @property {number} count in the frame, which has fewer if it was thinned
 * @property {number} [thinning] one row in so many was kept
 * @property {number} [stride] of a thinned grid
 * @property {BigUint64Array | string[]} rids
 * @property {Map<string, Column>} columns
 */

/**
 * @param {ArrayBuffer} buffer
 * @returns {Frame}
 */
export function decodeFrame(buffer) {
  const length = new DataView(buffer).getUint32(0, true);
  const head = JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, 4, length)));
  const count = Number(head.count);
  const columns = new Map();
  for (const { column, type, values, strings, mask } of head.columns) {
    const Values = ARRAYS[/** @type {keyof ARRAYS} */ (type)];
    columns.set(column, {
      type,
      strings,
      values: values === null ? null : new Values(buffer, values, count),
      mask: new Uint8Array(buffer, mask, Math.ceil(count / 8)),
    });
  }
  const rids = head.names ||
    (head.rids === null ? [] : new BigUint64Array(buffer, head.rids, count));
  return { ...head, tick: BigInt(head.tick), rows: Number(head.rows), count, rids, columns };
}

/** @type {(column: Column, row: number) => boolean} */
export const hasCell = (column, row) => (column.mask[row >> 3] >> (row & 7) & 1) === 1;

/**
 * A column's values as doubles, with NaN where a row has none. A tag is 1 or 0.
 * @param {Frame} frame
 * @param {string} name
 */
export function numbersOf(frame, name) {
  const column = frame.columns.get(name);
  if (!column) return new Float64Array(frame.count).fill(NaN);
  if (!column.numbers) {
    const { values, mask, type } = column;
    const numbers = column.numbers = new Float64Array(frame.count);
    for (let i = 0; i < numbers.length; i++) {
      const has = mask[i >> 3] >> (i & 7) & 1;
      numbers[i] = type === "tag" ? has : has && values ? Number(values[i]) : NaN;
    }
  }
  return column.numbers;
}

/**
 * @param {Frame} frame
 * @param {string} rid
 * @returns {number} its row, or -1
 */
export function findRow({ rids }, rid) {
  if (Array.isArray(rids)) return rids.indexOf(rid);
  return /^\d+$/.test(rid) ? rids.indexOf(BigInt(rid)) : -1;
}

/**
 * How many rows have a NaN or an infinity in any column.
 * @param {Frame} frame
 */
export function countOddRows(frame) {
  const odd = new Set();
  for (const column of frame.columns.values()) {
    const { values } = column;
    if (!(values instanceof Float32Array || values instanceof Float64Array)) continue;
    for (let i = 0; i < values.length; i++) {
      if (!Number.isFinite(values[i]) && hasCell(column, i)) odd.add(i);
    }
  }
  return odd.size;
}
