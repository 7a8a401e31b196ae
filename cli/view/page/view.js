// The view is all that the user has chosen. It is kept in the address, after the #.
import { OPTION_NAMES } from "logctl/source.js";

/** @typedef {import("logctl/source.js").Table} Table */
/** @typedef {import("logctl/source.js").Overview} Overview */

/**
 * What is undefined has not been chosen, and is guessed.
 * @typedef {Partial<Record<"tick" | "phase" | "table" | "mode" | "x" | "y" | "z" | "layer" |
 *     "colour" | "ghost" | "rid" | "sort" | "descending" | "camera" | "theme" | "follow" |
 *     keyof import("logctl/source.js").Options, string>>} View
 */
/** @typedef {(changes: View) => void} Change */

export const BY_ERROR = "(error)", PLAIN = "(none)";

/** @type {View} the changes that forget what was chosen for a table */
export const NEW_TABLE = Object.fromEntries(
  ["mode", "x", "y", "z", "layer", "colour", "rid", "sort", "descending", "camera"]
    .map((name) => [name, undefined]));

/** @returns {View} */
export const readAddress = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/** @param {View} view */
export function writeAddress(view) {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(view)) if (value !== undefined) query.set(name, value);
  try {
    history.replaceState(null, "", `#${query}`);
  } catch (error) {
    // A notebook's frame has no address of its own, and browsers limit how often one changes.
    if (!(error instanceof DOMException)) throw error;
  }
}

/**
 * The command's tolerances and globs, but for those that the user has changed.
 * @param {View} view
 * @param {Overview} overview
 */
export function optionsOf(view, overview) {
  return /** @type {import("logctl/source.js").Options} */ (Object.fromEntries(
    OPTION_NAMES.map((name) => {
      const text = view[name] === undefined ? overview.options[name].join() : `${view[name]}`;
      return [name, text.split(/,(?![^[]*\])/).map((part) => part.trim()).filter(Boolean)];
    })));
}

/** @param {Table} table */
export const numericColumns = (table) =>
  table.keys.filter(({ type }) => type !== "str" && type !== "tag").map(({ column }) => column);

/**
 * The columns that look most like a position: two, three or none.
 * @param {Table} table
 */
export function guessPosition(table) {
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
 * @property {number} layer of a 3-D grid
 * @property {boolean} ghost
 */

/**
 * @param {View} view
 * @param {Overview} overview which has a table
 * @returns {Layout}
 */
export function layoutOf(view, { tables, runs }) {
  const lasting = tables.filter(({ event }) => !event);
  const table = tables.find(({ name }) => name === view.table) ||
    lasting.find((each) => guessPosition(each).length > 0) || lasting.find(({ shape }) => shape) ||
    lasting[0] || tables[0];
  const numeric = numericColumns(table), guess = guessPosition(table);
  const axes = table.shape ? [] : [view.x, view.y, view.z]
    .map((chosen, i) => chosen !== undefined ? chosen : guess[i] || (i < 2 ? numeric[i] : ""))
    .filter((column) => numeric.includes(column));
  const possible = Boolean(table.shape) || axes.length >= 2;
  const spatial = possible &&
    (view.mode ? view.mode === "world" : Boolean(table.shape) || guess.length > 0);
  const others = table.keys.filter(({ column }) => !axes.includes(column));
  const telling = others.find(({ labels }) => labels) ||
    others.find(({ column }) => /^(energy|speed|temperature|hp|health)$/i.test(column)) ||
    others.find(({ column }) => /^(type|kind|species|state|team)$/i.test(column)) ||
    others.find(({ type }) => type.startsWith("f")) || (table.shape && others[0]);
  const colours = [PLAIN, ...table.keys.map(({ column }) => column), runs[1] && BY_ERROR];
  const colour = view.colour && colours.includes(view.colour) ? view.colour
    : runs[1] ? BY_ERROR : telling ? telling.column : PLAIN;
  const layer = Number(view.layer) || 0;
  return { table, spatial, axes, colour, layer, ghost: view.ghost !== "0" };
}
