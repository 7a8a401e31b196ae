// Starts the page, on the answers inside it if it has any, and else on its server.
import { bindControls } from "logctl/controls.js";
import { byId, say } from "logctl/dom.js";
import { showEmpty } from "logctl/labels.js";
import { Recorded } from "logctl/recorded.js";
import { served } from "logctl/source.js";
import { readAddress } from "logctl/view.js";
import { messageOf, Viewer } from "logctl/viewer.js";

const prefersDark = matchMedia("(prefers-color-scheme: dark)"), root = document.documentElement;

/** @param {string | undefined} chosen */
function setTheme(chosen) {
  root.dataset.theme = chosen || (prefersDark.matches ? "dark" : "light");
}

async function start() {
  const recording = document.getElementById("recorded");
  const source = recording ? new Recorded(String(recording.textContent)) : served;
  say("contents", source instanceof Recorded ? source.contents : "");
  const viewer = new Viewer(source, await source.ask("run", {}));
  bindControls(viewer);
  /** @param {string | undefined} theme */
  const repaint = (theme) => {
    setTheme(theme);
    viewer.change({ theme });
  };
  byId("theme").onclick = () => repaint(root.dataset.theme === "dark" ? "light" : "dark");
  prefersDark.onchange = () => repaint(viewer.view.theme);
  addEventListener("hashchange", () => {
    setTheme(readAddress().theme);
    viewer.open();
  });
  viewer.open();
  await viewer.watch();
}

setTheme(readAddress().theme);
start().catch((error) => {
  say("error", messageOf(error));
  showEmpty("The run cannot be shown", "");
  document.body.dataset.state = "error";
});
