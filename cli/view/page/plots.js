// Small charts of values over time, one for each key, with B behind A and NaNs marked.
import { rangeOf } from "logctl/colours.js";
import { make, makeSvg } from "logctl/dom.js";
import { fractionOf, sampleNumber, tickAt } from "logctl/source.js";
import { brief } from "logctl/text.js";

/** @typedef {import("logctl/source.js").Span} Span */

/** A chart that stretches over its box. Its paths are given in fractions of that, from below. */
export const makeChart = () =>
  makeSvg("svg", { class: "chart", viewBox: "0 -1000 1000 1000", preserveAspectRatio: "none" });

/** @type {(x: number, y: number) => string} */
export const point = (x, y) => `${(1000 * x).toFixed(1)} ${(-1000 * y).toFixed(1)}`;

/**
 * A line that breaks where there is no finite value, and a dot for each value that stands alone.
 * @param {string} className
 * @param {number[]} xs
 * @param {number[]} ys
 */
export function makeLine(className, xs, ys) {
  let line = "", dots = "";
  ys.forEach((y, i) => {
    if (!Number.isFinite(y)) return;
    const goesOn = Number.isFinite(ys[i - 1]);
    line += (goesOn ? "L" : "M") + point(xs[i], y);
    if (!goesOn && !Number.isFinite(ys[i + 1])) dots += `M${point(xs[i], y)}h0`;
  });
  return [makeSvg("path", { class: className, d: line }),
    makeSvg("path", { class: `${className} lone`, d: dots })];
}

/**
 * @param {string} column
 * @param {import("logctl/source.js").Series[]} runs
 * @param {Span} span
 * @param {import("logctl/view.js").Change} change
 * @returns {HTMLElement[]} the plot, or nothing if the key has no values
 */
export function makePlot(column, runs, span, change) {
  const samples = runs.map(({ columns }) => columns[column] || []);
  if (samples.flat().every((sample) => sample === null)) return [];
  const values = samples.map((list) => list.map(sampleNumber));
  const [lows, highs] = [runs[0].min, runs[0].max].map((bounds) =>
    (bounds && bounds[column] || []).map(sampleNumber));
  const [low, high] = rangeOf([...values, lows, highs]);
  /** @type {(value: number) => number} */
  const height = (value) => high > low ? (value - low) / (high - low) : value - low + 0.5;
  const chart = makeChart(), hasBand = lows.some((least, i) => least < highs[i]);
  let odd = "";
  runs.forEach(({ ticks }, side) => {
    const xs = ticks.map((tick) => fractionOf(tick, span));
    if (side === 0 && hasBand) {
      const [below, above] = [lows, highs].map((list) => list.flatMap((value, i) =>
        Number.isFinite(value) ? [point(xs[i], height(value))] : []));
      const outline = [...below, ...above.reverse()].join("L");
      chart.append(makeSvg("path", { class: "band", d: `M${outline}` }));
    }
    chart.prepend(...makeLine("ab"[side], xs, values[side].map(height)));
    values[side].forEach((value, i) => {
      if (samples[side][i] !== null && !Number.isFinite(value)) odd += `M${point(xs[i], 0)}v-1000`;
    });
  });
  chart.append(makeSvg("path", { class: "odd", d: odd }), makeSvg("path", { class: "now" }));
  chart.onclick = ({ clientX }) => {
    const { left, width } = chart.getBoundingClientRect();
    change({ tick: String(tickAt((clientX - left) / width, span)), phase: undefined, follow: "0" });
  };
  const range = low < high ? [`${brief(low)} to ${brief(high)}`] : low === high ? [brief(low)] : [];
  const note = [...hasBand ? ["mean and range"] : [], ...range, ...odd ? ["NaN or inf"] : []];
  const caption = make("figcaption", "", make("b", "", column), make("span", "", note.join(", ")));
  return [make("figure", "", caption, chart)];
}

/**
 * Moves every plot's mark of the shown tick.
 * @param {bigint} tick
 * @param {Span} span
 */
export function markPlots(tick, span) {
  for (const mark of document.querySelectorAll("path.now")) {
    mark.setAttribute("d", `M${point(fractionOf(tick, span), 0)}v-1000`);
  }
}
