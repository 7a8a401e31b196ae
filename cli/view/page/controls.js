// What each control and key does.
import { byId, field } from "logctl/dom.js";
import { Player } from "logctl/player.js";
import { OPTION_NAMES } from "logctl/source.js";
import { parseRid } from "logctl/text.js";
import { NEW_TABLE } from "logctl/view.js";

/** @typedef {import("logctl/viewer.js").Viewer} Viewer */

/** @type {(id: string, act: (value: string) => void) => void} */
const onChange = (id, act) => byId(id).addEventListener("change", () => act(field(id).value));

/** @type {(id: string, act: (event: MouseEvent) => void) => void} */
const onClick = (id, act) => byId(id).addEventListener("click", act);

/** @param {Viewer} viewer */
function bindView(viewer) {
  const { change } = viewer;
  onChange("table", (table) => change({ ...NEW_TABLE, table }));
  for (const axis of "xyz") {
    onChange(`key-${axis}`, () => change({ camera: undefined,
      ...Object.fromEntries([..."xyz"].map((each) => [each, field(`key-${each}`).value])) }));
  }
  for (const name of ["colour", "layer"]) onChange(name, (value) => change({ [name]: value }));
  for (const name of ["ghost", "follow"]) {
    onChange(name, () => change({ [name]: field(name).checked ? "1" : "0" }));
  }
  for (const mode of ["world", "table"]) onClick(`mode-${mode}`, () => change({ mode }));
  onChange("rid", (text) =>
    change({ rid: text === "" ? undefined
      : viewer.scene ? parseRid(viewer.scene.layout.table, text) : text }));
  for (const name of OPTION_NAMES) {
    onChange(name, (value) => {
      viewer.note({ [name]: value.trim().replace(/,\s+/g, ",") });
      viewer.judge(true);
    });
  }
  onClick("to-divergence", () => viewer.goToDivergence());
  onClick("to-jump", () =>
    viewer.change({ tick: viewer.growth?.tick ?? undefined, phase: undefined, follow: "0" }));
}

/**
 * @param {Viewer} viewer
 * @param {Player} player
 */
function bindTime(viewer, player) {
  onClick("play", () => player.playing ? player.pause() : player.play());
  onClick("step-back", () => player.step(-1));
  onClick("step-forward", () => player.step(1));
  onClick("first", () => player.goTo(0n));
  onClick("last", () => player.goTo(1n << 64n));
  onClick("phases", ({ target }) => {
    const { phase } = /** @type {HTMLElement} */ (target).dataset;
    player.pause();
    viewer.change({ phase: phase || undefined, follow: "0" });
  });
  onChange("tick", (text) => {
    const digits = text.replace(/[\s,_]/g, ""), isTick = /^\d+$/.test(digits);
    field("tick").setCustomValidity(isTick || !digits ? "" : "A tick is a whole number.");
    if (field("tick").reportValidity() && isTick) player.goTo(digits);
  });
  for (const id of ["scrub", "near"]) {
    byId(id).addEventListener("input", () => {
      const span = id === "near" ? viewer.overview.cells : viewer.overview.whole;
      player.pause();
      if (span) player.goTo(BigInt(span.from) + BigInt(Math.round(field(id).valueAsNumber)));
    });
  }
}

/**
 * @param {Viewer} viewer
 * @param {Player} player
 */
function bindKeys(viewer, player) {
  /** @type {(factor: number) => void} */
  const zoom = (factor) => {
    viewer.world.camera.zoomBy(factor);
    viewer.world.moved();
  };
  /** @type {Record<string, (event: KeyboardEvent) => void>} */
  const actions = {
    " ": () => byId("play").click(),
    ArrowLeft: ({ shiftKey }) => player.step(shiftKey ? -10 : -1),
    ArrowRight: ({ shiftKey }) => player.step(shiftKey ? 10 : 1),
    ",": () => player.stepPhase(-1),
    ".": () => player.stepPhase(1),
    Home: () => byId("first").click(),
    End: () => byId("last").click(),
    Escape: () => viewer.change({ rid: undefined }),
    g: () => field("tick").select(),
    r: () => field("rid").select(),
    d: () => viewer.goToDivergence(),
    f: () => byId("fit").click(),
    "+": () => zoom(1.3),
    "=": () => zoom(1.3),
    "-": () => zoom(1 / 1.3),
  };
  addEventListener("keydown", (event) => {
    const target = /** @type {HTMLElement} */ (event.target), { key } = event;
    if (target.matches("input:not([type=range]):not([type=checkbox]), select")) {
      // Leaving the field commits it, and gives the keys back to the page.
      if (key === "Escape" || (key === "Enter" && target.matches("input"))) target.blur();
      return;
    }
    const act = actions[key.length === 1 ? key.toLowerCase() : key];
    const isTheirs = key === " " && target.matches("[type=checkbox], summary");
    if (!act || isTheirs || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    act(event);
  });
}

/** @param {Viewer} viewer */
export function bindControls(viewer) {
  const player = new Player(viewer);
  bindView(viewer);
  bindTime(viewer, player);
  bindKeys(viewer, player);
}
