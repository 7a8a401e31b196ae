// Makes the header, the toolbar, the caption and the time controls say what is shown.
import { byId, field, legible, make, say, setField, setMenu, setPressed } from "logctl/dom.js";
import { sidesOf } from "logctl/frame.js";
import { brief, counted, grouped, ridText, shapeOf } from "logctl/text.js";
import { BY_ERROR, numericColumns, PLAIN } from "logctl/view.js";

/** @typedef {import("logctl/source.js").Overview} Overview */

/** @type {(overview: Overview, isServed: boolean) => void} */
export function showRuns({ runs, tables, cells, whole }, isServed) {
  const areTwo = runs.length === 2, isEmpty = !cells || tables.length === 0;
  const isLive = isServed && runs.some(({ live }) => live);
  document.title = `${runs.map(({ name }) => legible(name)).join(" and ")} – logctl`;
  byId("runs").replaceChildren(...runs.map((run, i) => make("span", "",
    areTwo ? make("i", "ab"[i], "AB"[i]) : "", make("b", "", run.name),
    make("span", "hint", counted(run.tick_count, "tick") + (run.live ? ", live" : "")))));
  say("notes", [...new Set(runs.flatMap(({ notes }) => notes))].join("\n"));
  const metas = runs.map(({ meta }) => new Map(meta.map(([name, value]) => [name, value])));
  byId("meta").replaceChildren(...[...new Set(metas.flatMap((meta) => [...meta.keys()]))]
    .map((name) => {
      const values = [...new Set(metas.map((meta) => meta.get(name) ?? "–"))];
      return make("tr", "", make("td", "", name), make("td", "",
        ...values.map((value, i) => make("div", values.length > 1 ? "ab"[i] : "", value))));
    }));
  byId("verdict").hidden = byId("compare").hidden = !areTwo;
  byId("tolerances").hidden = !isServed;
  byId("events-section").hidden = !tables.some(({ event }) => event);
  byId("follow-label").hidden = !isLive;
  for (const id of ["toolbar", "row-section", "transport"]) byId(id).hidden = isEmpty;
  byId("time-bar").hidden = !whole;
  if (!isEmpty) return;
  if (isLive) showEmpty("Waiting for the first rows", "They will appear as they are written.");
  else showEmpty("There is nothing to show", `There are no ${cells ? "tables" : "ticks"} here.`);
}

/** @type {(headline: string, detail: string) => void} */
export function showEmpty(headline, detail) {
  byId("empty").replaceChildren(make("b", "", headline), make("span", "hint", detail));
  byId("empty").hidden = false;
  byId("space").hidden = byId("sheet").hidden = byId("caption").hidden = true;
}

/**
 * Takes away what belonged to the tick shown before.
 * @param {string} tick
 */
export function showUnreadable(tick) {
  showEmpty("This tick cannot be shown", "Try another tick.");
  setField("tick", tick);
  for (const id of ["cells", "events", "time", "hash", "phases"]) byId(id).replaceChildren();
}

/** @type {(layout: import("logctl/view.js").Layout, overview: Overview) => void} */
export function showToolbar({ table, spatial, axes, colour, layer, layers, ghost }, overview) {
  const { tables, runs } = overview, isGrid = shapeOf(table) !== null;
  const numeric = numericColumns(table).map((column) => [column]);
  const names = tables.map(({ name, event }) => [name, event ? `${name} (events)` : name]);
  setMenu("table", names, table.name);
  setMenu("key-x", numeric, axes[0]);
  setMenu("key-y", numeric, axes[1]);
  setMenu("key-z", [["", "none"], ...numeric], axes[2] || "");
  setMenu("colour", [[PLAIN, "none"], ...runs[1] ? [[BY_ERROR, "error"]] : [],
    ...table.keys.map(({ column }) => [column])], colour);
  setField("layer", String(layer));
  setPressed(byId("mode-world"), spatial);
  setPressed(byId("mode-table"), !spatial);
  field("mode-world").disabled = !isGrid && numeric.length < 2;
  field("ghost").checked = ghost;
  field("layer").max = String(layers - 1);
  byId("axes").hidden = !spatial || isGrid;
  byId("layer-label").hidden = !spatial || layers === 1;
  byId("colour-label").hidden = byId("legend").hidden = !spatial;
  byId("ghost-label").hidden = !spatial || !runs[1];
}

/** @type {(scene: import("logctl/view.js").Scene, overview: Overview) => void} */
export function showScene({ layout: { table, spatial }, frame, rid }, { runs, dt }) {
  const { tick, total, rows, differing, not_compared: why } = frame, sides = sidesOf(frame);
  /** @type {(side: number) => string} */
  const where = (side) => runs[1] ? ` in ${"AB"[side]}` : "";
  const notes = [
    counted(total, shapeOf(table) ? "cell" : "row"),
    spatial && frame.is_thinned && `thinned to ${grouped(frame.count)}`,
    runs[1] && (why ? `not compared: ${why}`
      : `${grouped(differing)} ${differing === 1 ? "differs" : "differ"}`),
    ...sides.map((side) => sides.length > 1 && total > rows[1 - side] &&
      `${grouped(total - rows[1 - side])} only${where(side)}`),
    ...sides.map((side) => frame.not_finite[side] > 0 &&
      `${grouped(frame.not_finite[side])}${where(side)} with a NaN or an infinity`),
    ...sides.map((side) => !frame.recorded[side] && `${"AB"[side]} did not record this tick`),
  ];
  say("notice", notes.filter(Boolean).join(" · "));
  say("time", dt ? `t = ${brief(Number(tick) * dt, 12)}` : "");
  say("hash", sides.map((side) => `hash${where(side)} ${frame.hashes[side]}`).join("\n"));
  setField("tick", tick);
  setField("rid", rid === undefined ? "" : ridText(table, rid));
  field("tick").style.width = `${Math.max(7, tick.length) + 3}ch`;
  byId("empty").hidden = true;
  byId("caption").hidden = false;
  byId("space").hidden = !spatial;
  byId("sheet").hidden = spatial;
}

/**
 * The last phase is the tick's end.
 * @param {import("logctl/frame.js").Frame} frame
 * @param {import("logctl/source.js").Verdict | null} verdict
 */
export function showPhases({ phases, phase, tick, hashes }, verdict) {
  const box = byId("phases"), areTwo = hashes.every(Boolean);
  while (box.children.length > phases.length) box.children[phases.length].remove();
  phases.forEach((names, i) => {
    if (!box.children[i]) box.append(make("button", ""));
    const button = /** @type {HTMLElement} */ (box.children[i]);
    const label = !areTwo || names[0] === names[1] ? names[0] || names[1] || "end" : names
      .flatMap((name, side) => name === null ? [] : [`${"AB"[side]}: ${name || "end"}`]).join(", ");
    button.textContent = legible(label);
    button.className = verdict?.tick === tick && verdict.phase === i ? "blamed" : "";
    button.title = `The world after ${legible(label)} (, and .)`;
    button.dataset.phase = i === phases.length - 1 ? "" : String(i);
    setPressed(button, i === (phase ?? phases.length - 1));
  });
  const pressed = /** @type {HTMLElement} */ (box.children[phase ?? phases.length - 1]);
  // Measuring lays the page out, which is better done once, when the picture is drawn.
  queueMicrotask(() => {
    if (pressed) box.scrollLeft = pressed.offsetLeft - box.offsetWidth / 3;
  });
}
