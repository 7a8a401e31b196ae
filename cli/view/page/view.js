// The view is all that the user has chosen. It is kept in the address, after the #.
import { numbersOf, sidesOf } from "logctl/frame.js";
import { queryText, readQuery } from "logctl/source.js";
import { shapeOf } from "logctl/text.js";

/** @typedef {import("logctl/source.js").Table} Table */
/** @typedef {import("logctl/source.js").Overview} Overview */

/**
 * What is undefined has not been chosen, and is guessed.
 * @typedef {Partial<Record<"tick" | "phase" | "table" | "mode" | "x" | "y" | "z" | "layer" |
 *     "colour" | "ghost" | "rid" | "sort" | "descending" | "rows" | "camera" | "theme" | "follow" |
 *     "abs" | "rel" | "ulp" | "ignore" | "keys", string>>} View
 */
/** @typedef {(changes: View) => void} Change */

export const BY_ERROR = "(error)", PLAIN = "(none)";

/** @type {View} the changes that forget what was chosen for a table */
export const NEW_TABLE = Object.fromEntries(
  ["mode", "x", "y", "z", "layer", "colour", "rid", "sort", "descending", "rows", "camera"]
    .map((name) => [name, undefined]));

/** @returns {View} */
export const readAddress = () => readQuery(location.hash);

/** @param {View} view */
export function writeAddress(view) {
  try {
    history.replaceState(null, "", `#${queryText(view)}`);
  } catch (error) {
    // A notebook's frame has no address of its own, and browsers limit how often one changes.
    if (!(error instanceof DOMException)) throw error;
  }
}

/** @param {Table} table */
export const numericColumns = (table) =>
  table.keys.filter(({ type }) => type !== "str" && type !== "tag").map(({ column }) => column);

/**
 * The columns that look most like a position: two, three or none.
 * @param {Table} table
 */
function guessPosition(table) {
  const columns = numericColumns(table);
  /** @type {(name: string) => string | undefined} */
  const find = (name) => columns.find((column) => column.toLowerCase() === name);
  const stems = "(?:.*[._])?(?:x?pos|position|loc|location|translation|coords?|cent(?:er|re)|com)";
  const forms = [/^()(x)([us]*)$/, RegExp(`^(${stems}[._]?)(x)()$`),
    RegExp(`^(${stems}[[._]?)(0)(\\]?)$`), /^([prq]_?|.*vehicle_)(x)()$/,
    /^([prx]\[|xyz?\[)(0)(\])$/, /^((?!v|acc|f|d).*[._])(x)()$/, /^()(x)(_.*)$/];
  for (const form of forms) {
    for (const column of columns) {
      const [, before, axis, after] = form.exec(column.toLowerCase()) || [];
      if (!axis) continue;
      const [y, z] = [...(axis === "x" ? "yz" : "12")].map((next) => find(before + next + after));
      if (y) return z ? [column, y, z] : [column, y];
    }
  }
  const east = find("lon") || find("lng") || find("longitude");
  const north = find("lat") || find("latitude");
  return east && north ? [east, north] : [];
}

/**
 * @typedef {object} Layout a view, with its guesses made
 * @property {Table} table
 * @property {boolean} spatial drawn as a world, rather than listed
 * @property {string[]} axes the position's columns; none for a grid
 * @property {string} colour a column, BY_ERROR or PLAIN
 * @property {number} layer of a grid, which has
 * @property {number} layers
 * @property {boolean} ghost
 * @property {string} sort of a list: a column, BY_ERROR, or "" for the rid
 * @property {boolean} descending
 * @property {number} limit how many rows it has
 */
/** @typedef {{layout: Layout, frame: import("logctl/frame.js").Frame, rid?: string}} Scene */

/**
 * @param {View} view
 * @param {Overview} overview which has a table
 * @returns {Layout}
 */
export function layoutOf(view, { tables, runs }) {
  const lasting = tables.filter(({ event }) => !event);
  const table = tables.find(({ name }) => name === view.table) ||
    lasting.find((each) => guessPosition(each).length > 0) || lasting.find(shapeOf) ||
    lasting[0] || tables[0];
  const numeric = numericColumns(table), guess = guessPosition(table), shape = shapeOf(table);
  const axes = shape ? [] : [view.x, view.y, view.z]
    .map((chosen, i) => chosen !== undefined ? chosen : guess[i] || (i < 2 ? numeric[i] : ""))
    .filter((column) => numeric.includes(column));
  const possible = Boolean(shape) || axes.length >= 2;
  const spatial = possible &&
    (view.mode ? view.mode === "world" : Boolean(shape) || guess.length > 0);
  const others = table.keys.filter(({ column }) => !axes.includes(column));
  const telling = others.find(({ labels }) => labels.some((each) => Object.keys(each).length)) ||
    others.find(({ column }) => /^(energy|speed|temperature|hp|health)$/i.test(column)) ||
    others.find(({ column }) => /^(type|kind|species|state|team)$/i.test(column)) ||
    others.find(({ type }) => type.startsWith("f")) || (shape && others[0]);
  const colours = [PLAIN, ...table.keys.map(({ column }) => column), runs[1] && BY_ERROR];
  const colour = view.colour && colours.includes(view.colour) ? view.colour
    : runs[1] ? BY_ERROR : telling ? telling.column : PLAIN;
  const layers = (shape || []).slice(0, -2).reduce((count, size) => count * size, 1);
  const layer = view.layer ??
    (shape || []).slice(-2).reduce((place, size) => place / size, Number(view.rid));
  return { table, spatial, axes, colour, layers, ghost: view.ghost !== "0",
    layer: Math.max(0, Math.min(layers - 1, Math.floor(Number(layer)) || 0)),
    sort: view.sort ?? (runs[1] ? BY_ERROR : ""), limit: Math.floor(Number(view.rows)) || 100,
    descending: view.sort === undefined ? runs.length > 1 : view.descending === "1" };
}

/**
 * The rows and keys of a frame that the layout needs. A larger table is thinned.
 * @type {(layout: Layout, rid: string | undefined) => import("logctl/source.js").Query}
 */
export function wishesOf({ table, spatial, axes, colour, layer, sort, limit }, rid) {
  if (!spatial) return { most: 0, top: limit, sort };
  const drawn = [...axes, colour], key = rid === undefined ? drawn : undefined;
  return { key, sort: drawn, layer, most: shapeOf(table) ? 300000 : 150000 };
}

/**
 * Leaves out a guessed axis along which the rows do not spread.
 * @type {(layout: Layout, view: View, frame: import("logctl/frame.js").Frame) => Layout}
 */
export function flatten(layout, view, frame) {
  if (layout.axes.length < 3 || view.z !== undefined || frame.count < 2) return layout;
  const flat = [...layout.axes].reverse().find((axis) => sidesOf(frame).every((side) => {
    const numbers = numbersOf(frame, axis, side), first = numbers.find(Number.isFinite);
    return numbers.every((value) => value === first || !Number.isFinite(value));
  }));
  return { ...layout, axes: layout.axes.filter((axis) => axis !== flat) };
}
