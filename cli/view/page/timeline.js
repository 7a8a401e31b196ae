// The timeline: ticks, the playhead, and for two runs the growth of their difference.
import { rangeOf } from "logctl/colours.js";
import { byId, field, make, makeSvg } from "logctl/dom.js";
import { makeChart, makeLine, point } from "logctl/plots.js";
import { fractionOf } from "logctl/source.js";
import { brief, grouped, roundStep } from "logctl/text.js";

/** @typedef {import("logctl/source.js").Span} Span */
/** @typedef {{ticks: string[], rows: number[], errors: number[]}} Growth */

/** @type {(element: HTMLElement, tick: bigint | string, span: Span) => HTMLElement} */
function place(element, tick, span) {
  element.style.left = `${100 * fractionOf(tick, span)}%`;
  return element;
}

/** @param {Span} span */
function makeMarks(span) {
  const length = Number(span.last - span.first), count = String(span.last).length > 10 ? 4 : 12;
  const step = BigInt(roundStep(Math.max(1, length / count))), marks = [];
  for (let tick = (span.first + step - 1n) / step * step; tick <= span.last; tick += step) {
    if (fractionOf(tick, span) < 0.97 || length === 0) {
      marks.push(place(make("span", "mark", `${tick}`), tick, span));
    }
  }
  return marks;
}

/**
 * The rows that differ as an area, and the largest error as a line on a log scale.
 * @param {Growth} growth
 * @param {Span} span
 */
function makeGrowth({ ticks, rows, errors }, span) {
  const xs = ticks.map((tick) => fractionOf(tick, span)), chart = makeChart();
  const [low, high] = rangeOf([errors], 0), [, most] = rangeOf([rows], 0);
  if (!(most > 0)) return [];
  const outline = xs.map((x, i) => `L${point(x, 0.92 * rows[i] / most)}`).join("");
  chart.append(makeSvg("path",
    { class: "band", d: `M${point(xs[0], 0)}${outline}L${point(xs[xs.length - 1], 0)}` }));
  chart.append(...makeLine("error", xs, errors.map((error) => !(error > 0) ? NaN
    : high > low ? 0.08 + 0.84 * Math.log(error / low) / Math.log(high / low) : 0.5)));
  const range = low < high ? `${brief(low, 2)} to ${brief(high, 2)}, log scale` : brief(low, 2);
  return [chart, make("span", "series",
    make("span", "error", low <= high ? `━ largest error: ${range}` : ""),
    make("span", "a", `■ rows that differ: up to ${grouped(most)}`))];
}

/**
 * @param {Span} span
 * @param {Growth | null} growth null for one run
 * @param {string | null} onset the tick of the first divergence
 */
export function showTimeline(span, growth, onset) {
  const isInside = onset !== null && BigInt(onset) >= span.first && BigInt(onset) <= span.last;
  byId("timeline").className = growth ? "compared" : "";
  byId("timeline-chart").replaceChildren(...growth ? makeGrowth(growth, span) : [],
    ...makeMarks(span), ...isInside ? [place(make("span", "onset"), onset, span)] : []);
  field("scrub").max = String(span.last - span.first);
}

/**
 * @param {bigint} tick
 * @param {Span} span
 */
export function showPlayhead(tick, span) {
  place(byId("playhead"), tick, span);
  if (!field("scrub").matches(":active")) field("scrub").value = String(tick - span.first);
}
