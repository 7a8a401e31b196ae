// Small charts of values over time, one for each key, with B behind A and NaNs marked.
import { rangeOf } from "logctl/colours.js";
import { make, makeSvg } from "logctl/dom.js";
import { fractionOf, tickAt } from "logctl/source.js";
import { rangeText } from "logctl/text.js";

/** @typedef {import("logctl/source.js").Range} Range */
/** @typedef {import("logctl/source.js").Line} Line */
/** @typedef {(value: number) => number} Height a fraction of the chart's, from below */

/** A chart that stretches over its box. */
export const makeChart = () =>
  makeSvg("svg", { class: "chart", viewBox: "0 -1000 1000 1000", preserveAspectRatio: "none" });

/** @type {(x: number, y: number) => string} */
const point = (x, y) => `${(1000 * x).toFixed(2)} ${(-1000 * y).toFixed(1)}`;

/** @type {(className: string, line: Line, span: Range, height: Height) => SVGElement} */
export const makeShape = (className, line, span, height) => makeSvg("path", {
  class: className,
  d: line.map((points) =>
    `M${points.map(([tick, value]) => point(fractionOf(tick, span), height(value))).join("L")}h0`)
    .join(""),
});

/**
 * The line, and a dot for each value that stands alone.
 * @type {(className: string, line: Line, span: Range, height: Height) => SVGElement[]}
 */
export const makeLine = (className, line, span, height) => [
  makeShape(className, line, span, height),
  makeShape(`${className} lone`,
    line.filter((points) => points[0][0] === points[points.length - 1][0]), span, height)];

/** @type {(className: string, ranges: Range[], span: Range) => SVGElement} */
export const makeShade = (className, ranges, span) => makeShape(`shade ${className}`,
  ranges.map(({ from, to }) => [[from, 0], [from, 1], [to, 1], [to, 0]]), span, (y) => y);

/**
 * @param {string} column
 * @param {(import("logctl/source.js").KeySeries | undefined)[]} runs
 * @param {Range[]} lost
 * @param {Range} span
 * @param {import("logctl/view.js").Change} change
 * @returns {HTMLElement[]} the plot, or nothing if the key has no values
 */
export function makePlot(column, runs, lost, span, change) {
  /** @type {(name: keyof import("logctl/source.js").KeySeries) => [string, number][]} */
  const pointsOf = (name) => runs.flatMap((series) => series ? series[name].flat() : []);
  const [means, lows, highs, odd] = [pointsOf("mean"), pointsOf("least"), pointsOf("greatest"),
    pointsOf("not_finite")];
  const [low, high] = rangeOf([means, lows, highs].map((list) => list.map(([, value]) => value)));
  if (low > high && odd.length === 0) return [];
  /** @type {Height} */
  const height = (value) => high > low ? (value / 2 - low / 2) / (high / 2 - low / 2) : 0.5;
  const chart = makeChart(), hasBand = String(lows) !== String(highs);
  runs.forEach((series, side) => {
    if (!series) return;
    const outlines = hasBand ? series.least.map((points, i) =>
      [...points, ...[...series.greatest[i]].reverse()]) : [];
    chart.prepend(makeShape(`band ${"ab"[side]}`, outlines, span, height),
      ...makeLine("ab"[side], series.mean, span, height));
  });
  chart.prepend(makeShade("lost", lost, span),
    makeShade("odd", odd.map(([tick]) => ({ from: tick, to: tick })), span));
  chart.append(makeSvg("path", { class: "now" }));
  chart.onclick = ({ clientX }) => {
    const { left, width } = chart.getBoundingClientRect();
    change({ tick: String(tickAt((clientX - left) / width, span)), phase: undefined, follow: "0" });
  };
  const note = [hasBand && "mean and range", low <= high && rangeText(low, high),
    odd.length > 0 && "NaN or inf"].filter(Boolean).join(", ");
  return [make("figure", "", make("figcaption", "", make("b", "", column), make("span", "", note)),
    chart)];
}

/**
 * Moves every plot's mark of the shown tick.
 * @param {string} tick
 * @param {Range} span
 */
export function markPlots(tick, span) {
  for (const mark of document.querySelectorAll("path.now")) {
    mark.setAttribute("d", `M${point(fractionOf(tick, span), 0)}v-1000`);
  }
}
