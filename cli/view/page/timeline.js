// The timeline: ticks, the playhead, and for two runs the growth of their difference.
import { rangeOf } from "logctl/colours.js";
import { byId, field, make } from "logctl/dom.js";
import { makeChart, makeLine, makeShade, makeShape } from "logctl/plots.js";
import { fractionOf, lengthOf } from "logctl/source.js";
import { brief, grouped, roundStep } from "logctl/text.js";

/** @typedef {import("logctl/source.js").Range} Range */
/** @typedef {import("logctl/source.js").Period} Period */
/** @typedef {import("logctl/source.js").Overview} Overview */

/** @type {(element: HTMLElement, tick: bigint | string, span: Range) => HTMLElement} */
function place(element, tick, span) {
  element.style.left = `${100 * fractionOf(tick, span)}%`;
  return element;
}

/** @param {Range} span */
function makeMarks(span) {
  const count = Math.min(12, innerWidth / (40 + 8 * span.to.length)), marks = [];
  const step = BigInt(roundStep(Math.max(1, lengthOf(span) / count)));
  const first = (BigInt(span.from) + step - 1n) / step * step;
  for (let tick = first; tick <= BigInt(span.to); tick += step) {
    if ((1 - fractionOf(tick, span)) * innerWidth > 8 * span.to.length) {
      marks.push(place(make("span", "mark", `${tick}`), tick, span));
    }
  }
  return marks;
}

/**
 * One quantity over the periods that have it. The line breaks wherever the runs are equal.
 * @param {Period[]} periods
 * @param {(period: Period) => number | boolean} valueOf
 */
function lineOf(periods, valueOf) {
  /** @type {import("logctl/source.js").Line} */
  const line = [];
  periods.forEach((period, i) => {
    const value = Number(valueOf(period));
    if (!value) return;
    // An answer begins with the tick at which the one before it ended.
    const follows = period.follows || periods[i - 1]?.to === period.from;
    if (!follows || !valueOf(periods[i - 1])) line.push([]);
    line[line.length - 1].push([period.from, value], [period.to, value]);
  });
  return line;
}

/**
 * @param {Overview} overview
 * @param {Period[]} periods
 * @param {string | null} onset the tick of the first divergence
 * @param {import("logctl/source.js").Growth | null} growth
 */
export function showTimeline({ whole: span, shared, cells, runs }, periods, onset, growth) {
  if (!span) return;
  const chart = makeChart(), legend = make("span", "series");
  const [low, high] = rangeOf([periods.map(({ error }) => error)], 0);
  const [, most] = rangeOf([periods.map(({ rows }) => rows)], 0);
  /** @type {(test: (period: Period) => number | boolean) => Range[]} */
  const where = (test) => lineOf(periods, test)
    .map((points) => ({ from: points[0][0], to: points[points.length - 1][0] }));
  if (most > 0) {
    const outlines = lineOf(periods, ({ rows }) => rows).map((points) =>
      [[points[0][0], 0], ...points, [points[points.length - 1][0], 0]]);
    chart.append(makeShape("band a", /** @type {any} */ (outlines), span, (n) => 0.92 * n / most));
    legend.append(make("span", "a", `■ rows that differ: up to ${grouped(most)}`));
  }
  if (low <= high) {
    // Whole decades, so that an error that only wavers does not seem to grow.
    const bottom = Math.ceil(Math.log10(low)) - 1, top = Math.ceil(Math.log10(high));
    chart.append(...makeLine("error", lineOf(periods, ({ error }) => error), span, (error) =>
      0.08 + 0.84 * (Math.log10(error) - bottom) / (top - bottom)));
    legend.append(make("span", "error",
      `━ largest error: up to ${brief(high)}, log scale from 1e${bottom}`));
  }
  const alone = !runs[1] ? [] : !shared ? [span]
    : [{ from: span.from, to: shared.from }, { from: shared.to, to: span.to }].filter(lengthOf);
  /** @type {[string, string, Range[]][]} */
  const shades = [
    ["odd", "NaN or infinity against a number", where((period) => period.not_finite)],
    ["hashed", "hashes differ; cells pruned", where((period) => period.hashed)],
    ["undecided", "hashes cannot tell", where((period) => period.undecided)],
    ["alone", "only one run has these ticks", alone],
    ["lost", "damaged", [...where(({ unread }) => unread), ...runs.flatMap(({ lost }) => lost)]],
  ];
  for (const [className, label, ranges] of shades.filter((shade) => shade[2].length > 0)) {
    chart.prepend(makeShade(className, ranges, span));
    legend.append(make("span", className, `▒ ${label}`));
  }
  byId("timeline").className = runs[1] ? "compared" : "";
  byId("timeline-legend").replaceChildren(legend);
  byId("timeline-chart").replaceChildren(chart, ...makeMarks(span),
    ...onset === null ? [] : [place(make("span", "onset"), onset, span)]);
  if (growth?.tick) {
    const className = fractionOf(growth.tick, span) > 0.8 ? "jump late" : "jump";
    byId("timeline-chart").append(
      place(make("span", className, growth.is_leap ? "leap" : "leap?"), growth.tick, span));
  }
  field("scrub").max = String(lengthOf(span));
  field("near").max = String(cells && lengthOf(cells));
  byId("near-label").hidden = !cells || lengthOf(cells) === lengthOf(span);
  byId("near-ticks").textContent = cells && `${cells.from} to ${cells.to}`;
}

/** @type {(tick: bigint, overview: Overview) => void} */
export function showPlayhead(tick, { whole, cells }) {
  if (!whole || !cells) return;
  place(byId("playhead"), tick, whole);
  for (const [id, { from }] of Object.entries({ scrub: whole, near: cells })) {
    if (!field(id).matches(":active")) field(id).value = String(tick - BigInt(from));
  }
}
