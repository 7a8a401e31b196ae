// Gives each row a colour, and explains the colours in the legend. The ramps rise steadily in
// lightness and the categories are Okabe and Ito's, so that the colour-blind can tell them apart.
import { SAME } from "logctl/compare.js";
import { make } from "logctl/dom.js";
import { hasCell, numbersOf } from "logctl/frame.js";
import { brief, cellText } from "logctl/text.js";
import { BY_ERROR } from "logctl/view.js";

/** @typedef {import("logctl/frame.js").Frame} Frame */
/** @typedef {import("logctl/scene.js").Scene} Scene */

const CATEGORIES = [0x56b4e9, 0xe69f00, 0x009e73, 0xcc79a7, 0x0072b2, 0xd55e00, 0xd9cb2e];
const LIGHT = {
  quiet: 0xbcc4d2, plain: 0x2f7fd6, ghost: 0x1f7f35, strong: 0x111522,
  values: [0xd6d850, 0x62be7c, 0x21909b, 0x2f569a, 0x33175f],
  errors: [0xf7b733, 0xef7432, 0xcb3467, 0x6f1a8c],
};
const DARK = {
  quiet: 0x434e65, plain: 0x62adff, ghost: 0xa5e8a0, strong: 0xffffff,
  values: [0x3b2f7d, 0x33669f, 0x259c9d, 0x6fcd74, 0xf4e95a],
  errors: [0x8d4be0, 0xdc4a8e, 0xff8c42, 0xffe873],
};

/** The colour of a row whose value is a NaN or an infinity, which is drawn as a cross. */
export const ODD = 1 << 24;

export const palette = () => document.documentElement.dataset.theme === "dark" ? DARK : LIGHT;

/** @param {number} colour 0xRRGGBB */
export const cssColour = (colour) => `#${colour.toString(16).padStart(6, "0")}`;

/**
 * 256 colours, through the stops.
 * @param {number[]} stops
 */
function rampOf(stops) {
  return new Uint32Array(256).map((_, i) => {
    const place = i / 256 * (stops.length - 1), stop = Math.floor(place), part = place - stop;
    return [16, 8, 0].reduce((colour, shift) => {
      const from = stops[stop] >> shift & 255, to = stops[stop + 1] >> shift & 255;
      return colour | (from + (to - from) * part) << shift;
    }, 0);
  });
}

/** @type {(colour: number, label: string) => HTMLElement} */
function swatch(colour, label) {
  const dot = make("i", "dot");
  dot.style.background = cssColour(colour);
  return make("span", "", dot, label);
}

/** @type {(stops: number[], low: number, high: number) => HTMLElement} */
function scale(stops, low, high) {
  if (low === high) return swatch(rampOf(stops)[170], brief(low));
  const bar = make("i", "ramp");
  bar.style.background = `linear-gradient(90deg, ${stops.map(cssColour).join()})`;
  return make("span", "", brief(low), bar, brief(high));
}

/**
 * The least and the greatest finite number above `floor`.
 * @param {ArrayLike<number>[]} lists
 */
export function rangeOf(lists, floor = -Infinity) {
  let low = Infinity, high = -Infinity;
  for (const list of lists) {
    for (let i = 0; i < list.length; i++) {
      const value = list[i];
      if (!(value > floor && value < Infinity)) continue;
      if (value < low) low = value;
      if (value > high) high = value;
    }
  }
  return [low, high];
}

/** @typedef {{colours: Uint32Array[], legend: HTMLElement[]}} Colouring colours of each frame */

/**
 * On a log scale, from this tick's least error to its greatest.
 * @param {import("logctl/compare.js").Comparison} comparison
 * @returns {Colouring}
 */
function byError({ errors, partners }) {
  const { quiet, plain, strong, errors: stops } = palette(), ramp = rampOf(stops);
  const [low, high] = rangeOf([errors], 0), bottom = Math.log(low);
  const factor = 255 / (Math.log(high) - bottom), colours = new Uint32Array(errors.length);
  for (let i = 0; i < errors.length; i++) {
    const error = errors[i];
    colours[i] = error === SAME ? quiet : partners[i] < 0 ? plain : error === Infinity ? strong
      : ramp[high > low ? Math.max(0, Math.floor((Math.log(error) - bottom) * factor)) : 170];
  }
  const legend = [make("b", "", "error"), swatch(quiet, "same")];
  if (low <= high) legend.push(scale(stops, low, high));
  if (colours.includes(strong)) legend.push(swatch(strong, "absent, text or NaN"));
  if (colours.includes(plain)) legend.push(swatch(plain, "only in A"));
  return { colours: [colours], legend };
}

/**
 * @param {Frame[]} frames
 * @param {import("logctl/source.js").Key} key
 * @returns {Colouring}
 */
function byCategory(frames, key) {
  const { quiet } = palette();
  const texts = frames.map((frame) =>
    Array.from({ length: frame.count }, (_, i) => cellText(frame, key, i)));
  const names = key.labels ? Object.values(key.labels) : [...new Set(texts.flat())]
    .flatMap((text) => text === null ? [] : [text]).sort();
  const chosen = new Map(names.slice(0, CATEGORIES.length).map((name, i) => [name, CATEGORIES[i]]));
  const colours = texts.map((list) => Uint32Array.from(list, (text) =>
    (text !== null && chosen.get(text)) || quiet));
  const legend = [...chosen].map(([name, colour]) =>
    swatch(colour, key.type === "tag" ? "set" : name.slice(0, 24)));
  const rest = key.type === "tag" ? "not set" : "other";
  if (colours[0].includes(quiet)) legend.push(swatch(quiet, rest));
  return { colours, legend };
}

/**
 * @param {Frame[]} frames
 * @param {import("logctl/source.js").Key} key
 * @returns {Colouring}
 */
function byValue(frames, key) {
  const lists = frames.map((frame) => numbersOf(frame, key.column)), [low, high] = rangeOf(lists);
  const isFew = !key.type.startsWith("f") && high - low < CATEGORIES.length;
  if (key.labels || key.type === "str" || isFew) return byCategory(frames, key);
  const { quiet, values: stops } = palette(), ramp = rampOf(stops);
  const colours = lists.map((numbers, side) => {
    const column = frames[side].columns.get(key.column), result = new Uint32Array(numbers.length);
    for (let i = 0; i < numbers.length; i++) {
      result[i] = !Number.isFinite(numbers[i]) ? (column && hasCell(column, i) ? ODD : quiet)
        : ramp[high > low ? Math.floor((numbers[i] - low) / (high - low) * 255) : 170];
    }
    return result;
  });
  const legend = low <= high ? [scale(stops, low, high)] : [];
  if (colours[0].includes(ODD)) legend.push(make("span", "", "✕ NaN or infinite"));
  return { colours, legend };
}

/**
 * @param {Scene} scene
 * @returns {Colouring}
 */
export function colourScene({ layout, frame, other, comparison }) {
  if (comparison && layout.colour === BY_ERROR) return byError(comparison);
  const key = layout.table.keys.find(({ column }) => column === layout.colour);
  if (!key) return { colours: [new Uint32Array(frame.count).fill(palette().plain)], legend: [] };
  const { colours, legend } = byValue(other ? [frame, other] : [frame], key);
  return { colours, legend: [make("b", "", key.column), ...legend] };
}
