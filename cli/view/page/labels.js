// Makes the header, the toolbar, the caption and the time controls say what is shown.
import { byId, field, make, say, setField, setMenu, setPressed } from "logctl/dom.js";
import { countOddRows } from "logctl/frame.js";
import { OPTION_NAMES, spanOf } from "logctl/source.js";
import { brief, counted, grouped, ridText } from "logctl/text.js";
import { BY_ERROR, numericColumns, PLAIN } from "logctl/view.js";

/** @typedef {import("logctl/source.js").Overview} Overview */
/** @typedef {import("logctl/scene.js").Scene} Scene */

/** @param {Overview} overview */
export function showRuns({ runs, tables }) {
  const areTwo = runs.length === 2, span = spanOf(runs), isEmpty = !span || tables.length === 0;
  const isLive = runs.some(({ live }) => live);
  document.title = `${runs.map(({ name }) => name).join(" and ")} – logctl`;
  byId("runs").replaceChildren(...runs.map((run, i) => make("span", "",
    areTwo ? make("i", "ab"[i], "AB"[i]) : "", make("b", "", run.name),
    make("span", "hint", counted(Number(run.tick_count), "tick") + (run.live ? ", live" : "")))));
  say("damage", runs.flatMap(({ damage }) => damage ? [damage] : []).join("\n"));
  const names = new Set(runs.flatMap(({ meta }) => Object.keys(meta)));
  byId("meta").replaceChildren(...[...names].map((name) => {
    const values = [...new Set(runs.map(({ meta }) => meta[name] || "–"))];
    return make("tr", "", make("td", "", name), make("td", "",
      ...values.map((value, i) => make("div", values.length > 1 ? "ab"[i] : "", value))));
  }));
  byId("verdict").hidden = byId("compare").hidden = byId("ghost-label").hidden = !areTwo;
  byId("events-section").hidden = !tables.some(({ event }) => event);
  byId("follow-label").hidden = !isLive;
  for (const id of ["toolbar", "side", "time-bar"]) byId(id).hidden = isEmpty;
  if (!isEmpty) return;
  if (runs.some(({ damage }) => damage)) showEmpty("No tick can be read", "The log is damaged.");
  else if (isLive) showEmpty("Waiting for the first rows", "They will appear as they are written.");
  else showEmpty("This log is empty", `It has no ${span ? "tables" : "ticks"}.`);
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

/** @param {import("logctl/source.js").Options} options */
export function showOptions(options) {
  for (const name of OPTION_NAMES) setField(name, options[name].join(", "));
}

/**
 * @param {import("logctl/view.js").Layout} layout
 * @param {Overview} overview
 */
export function showToolbar({ table, spatial, axes, colour, layer, ghost }, { tables, runs }) {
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
  field("mode-world").disabled = !table.shape && numeric.length < 2;
  field("ghost").checked = ghost;
  field("layer").max = String((table.shape || []).slice(0, -2).reduce((a, b) => a * b, 1) - 1);
  byId("axes").hidden = !spatial || table.shape !== null;
  byId("layer-label").hidden = !spatial || !table.shape || table.shape.length < 3;
  byId("colour-label").hidden = byId("legend").hidden = !spatial;
  byId("ghost-label").hidden = !spatial || !runs[1];
}

/**
 * @param {Scene} scene
 * @param {Overview} overview
 */
export function showScene({ layout, frame, other, comparison, sides, tick, rid }, { runs }) {
  const [odd, oddInB] = [frame, other].map((each) => each ? countOddRows(each) : 0);
  const onlyInB = comparison ? comparison.onlyInB.length : 0;
  const differing = comparison ? comparison.rows - onlyInB : 0;
  const notes = [
    counted(frame.rows, layout.table.shape ? "cell" : "row"),
    frame.count < frame.rows && `thinned to ${grouped(frame.count)}`,
    comparison && `${grouped(differing)} ${differing === 1 ? "differs" : "differ"}`,
    onlyInB && `${grouped(onlyInB)} more only in B`,
    odd && `${grouped(odd)} with a NaN or an infinity`,
    oddInB && `${grouped(oddInB)} in B with a NaN or an infinity`,
    runs.length > sides.length && `only ${sides[0].toUpperCase()} has this tick`,
  ];
  say("notice", notes.filter(Boolean).join(" · "));
  say("time", runs[0].dt ? `t = ${brief(Number(tick) * runs[0].dt, 6)}` : "");
  say("hash", other ? `A ${frame.hash}\nB ${other.hash}` : `hash ${frame.hash}`);
  setField("tick", String(tick));
  setField("rid", ridText(layout.table, rid));
  field("tick").style.width = `${Math.max(7, String(tick).length) + 3}ch`;
  byId("empty").hidden = true;
  byId("caption").hidden = false;
  byId("space").hidden = !layout.spatial;
  byId("sheet").hidden = layout.spatial;
}

/**
 * The last phase is the tick's end.
 * @param {Scene} scene
 * @param {import("logctl/source.js").Finding | null} finding
 */
export function showPhases({ frame: { phases }, phase, tick }, finding) {
  const blamed = finding && finding.tick === String(tick) && finding.phase;
  const box = byId("phases"), names = phases.length > 1 || phases[0] ? phases : [];
  while (box.children.length > names.length) box.children[names.length].remove();
  names.forEach((name, i) => {
    if (!box.children[i]) box.append(make("button", ""));
    const button = /** @type {HTMLElement} */ (box.children[i]);
    button.textContent = name === null ? "end" : name;
    button.className = blamed && blamed.name === name ? "blamed" : "";
    button.title = name === null ? "The tick's end" : `The world after ${name} (, and .)`;
    button.dataset.phase = i === names.length - 1 ? "" : String(i);
    setPressed(button, i === (phase === null ? names.length - 1 : phase));
  });
}
