// Gives each row a colour, and explains the colours in the legend. The ramps rise steadily in
// lightness and the categories are Okabe and Ito's, so that the colour-blind can tell them apart.
import { make } from "logctl/dom.js";
import { cellsOf, hasBit, numbersOf, sidesOf } from "logctl/frame.js";
import { briefRange, cellText, shapeOf } from "logctl/text.js";
import { BY_ERROR } from "logctl/view.js";

/** @typedef {import("logctl/frame.js").Frame} Frame */
/** @typedef {import("logctl/view.js").Scene} Scene */

const CATEGORIES = [0x56b4e9, 0xe69f00, 0x009e73, 0xcc79a7, 0x0072b2, 0xd55e00, 0xd9cb2e];
const LIGHT = {
  faint: 0xe6e9ef, quiet: 0xbcc4d2, plain: 0x2f7fd6, ghost: 0x1f7f35, strong: 0x111522,
  values: [0xd6d850, 0x62be7c, 0x21909b, 0x2f569a, 0x33175f],
  errors: [0xf7b733, 0xef7432, 0xcb3467, 0x6f1a8c],
};
const DARK = {
  faint: 0x202736, quiet: 0x434e65, plain: 0x62adff, ghost: 0xa5e8a0, strong: 0xffffff,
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
  const [from, to] = briefRange(low, high);
  if (low === high) return swatch(rampOf(stops)[170], from);
  const bar = make("i", "ramp");
  bar.style.background = `linear-gradient(90deg, ${stops.map(cssColour).join()})`;
  return make("span", "", from, bar, to);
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

/** @typedef {{colours: Uint32Array[], legend: HTMLElement[]}} Colouring for each run in turn */

/**
 * On a log scale, from this tick's least error to its greatest.
 * @type {(frame: Frame, errors: Float64Array) => Colouring}
 */
function byError({ masks }, errors) {
  const { faint, quiet, plain, strong, errors: stops } = palette(), ramp = rampOf(stops);
  const [low, high] = rangeOf([errors], 0), bottom = Math.log(low);
  const factor = 255 / (Math.log(high) - bottom), colours = new Uint32Array(errors.length);
  for (let i = 0; i < errors.length; i++) {
    const error = errors[i];
    colours[i] = error < 0 ? quiet : Number.isNaN(error) ? faint
      : !hasBit(masks[0], i) || !hasBit(masks[1], i) ? plain
        : error === 0 || error === Infinity ? strong
          : ramp[factor < Infinity ? Math.floor((Math.log(error) - bottom) * factor) : 170];
  }
  const legend = [make("b", "", "error"), swatch(quiet, "same")];
  if (low <= high) legend.push(scale(stops, low, high));
  if (colours.includes(strong)) legend.push(swatch(strong, "text, NaN or absent cell"));
  if (colours.includes(plain)) legend.push(swatch(plain, "in one run only"));
  if (colours.includes(faint)) legend.push(swatch(faint, "not compared"));
  return { colours: [colours], legend };
}

/** @type {Map<string, Set<string>>} each key's categories, in the order that gave them colours */
const categories = new Map();

/**
 * A category keeps its colour for as long as the page is open.
 * @param {Frame} frame
 * @param {import("logctl/source.js").Key} key
 * @param {boolean} mayRefuse if the colours run out
 * @returns {Colouring | null}
 */
function byCategory(frame, key, mayRefuse) {
  const { quiet } = palette(), sides = sidesOf(frame);
  const names = categories.get(key.name) || new Set(key.type === "bool" ? ["false", "true"]
    : key.labels.flatMap((labels) => Object.values(labels)));
  const texts = sides.map((side) =>
    Array.from({ length: frame.count }, (_, i) => cellText(frame, key, side, i)));
  const present = new Set(texts.flat());
  for (const text of [...present].sort()) {
    if (text !== null && names.size <= CATEGORIES.length) names.add(text);
  }
  categories.set(key.name, names);
  if (mayRefuse && names.size > CATEGORIES.length) return null;
  /** @type {Map<string | null, number>} */
  const chosen = new Map([...names].slice(0, CATEGORIES.length).map((n, i) => [n, CATEGORIES[i]]));
  const colours = texts.map((list) => Uint32Array.from(list, (text) => chosen.get(text) || quiet));
  const legend = [...chosen].filter(([name]) => present.has(name)).map(([name, colour]) =>
    swatch(colour, key.type === "tag" ? "set" : `${name}`.replace(/^(.{9}).+(.{14})$/su, "$1…$2")));
  if ([...present].some((text) => !chosen.has(text))) {
    legend.push(swatch(quiet, key.type === "tag" ? "not set" : "other"));
  }
  return { colours, legend };
}

/** @type {(frame: Frame, key: import("logctl/source.js").Key, isGrid: boolean) => Colouring} */
function byValue(frame, key, isGrid) {
  const sides = sidesOf(frame), lists = sides.map((side) => numbersOf(frame, key.column, side));
  const [low, high] = rangeOf(lists), { quiet, values: stops } = palette(), ramp = rampOf(stops);
  const isNamed = key.type === "str" || key.labels.some((labels) => Object.keys(labels).length);
  const isFew = !key.type.startsWith("f") && high - low < CATEGORIES.length;
  const named = (isNamed || isFew) && byCategory(frame, key, !isNamed);
  if (named) return named;
  const colours = lists.map((numbers, n) => {
    const mask = cellsOf(frame, key.column, sides[n])?.mask || null;
    const result = new Uint32Array(numbers.length), factor = 255 / (high / 2 - low / 2);
    for (let i = 0; i < numbers.length; i++) {
      result[i] = !Number.isFinite(numbers[i]) ? (hasBit(mask, i) ? ODD : quiet)
        : ramp[factor < Infinity ? Math.floor((numbers[i] / 2 - low / 2) * factor) : 170];
    }
    return result;
  });
  const legend = low <= high ? [scale(stops, low, high)] : [];
  if (colours.some((list) => list.includes(ODD))) {
    const odd = "NaN or infinite";
    legend.push(isGrid ? swatch(palette().strong, odd) : make("span", "", `✕ ${odd}`));
  }
  return { colours, legend };
}

/** @type {(scene: Scene) => Colouring} */
export function colourScene({ layout, frame }) {
  if (frame.errors && layout.colour === BY_ERROR) return byError(frame, frame.errors);
  const key = layout.table.keys.find(({ column }) => column === layout.colour);
  if (!key || sidesOf(frame).length === 0) {
    return { colours: [new Uint32Array(frame.count).fill(palette().plain)], legend: [] };
  }
  const { colours, legend } = byValue(frame, key, shapeOf(layout.table) !== null);
  return { colours, legend: [make("b", "", key.column), ...legend] };
}
