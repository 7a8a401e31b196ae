// The source that asks `logctl view`.
import { decodeFrame } from "logctl/frame.js";
import { parseAnswer } from "logctl/source.js";

/**
 * @param {string} path
 * @param {object} query an array repeats its parameter; null and undefined leave it out
 * @param {AbortSignal} [signal]
 */
async function ask(path, query, signal) {
  const pairs = Object.entries(query).flatMap(([name, values]) => [values].flat()
    .filter((value) => value !== null && value !== undefined)
    .map((value) => `${name}=${encodeURIComponent(value)}`));
  const response = await fetch(`${path}?${pairs.join("&")}`, { signal }).catch(() => {
    throw new Error("The server does not answer. Is logctl view still running?");
  });
  if (response.ok) return response;
  const answer = await response.json().catch(() => ({}));
  throw new Error(answer.error || `The server answered with status ${response.status}.`);
}

/** @type {(path: string, query: object, signal?: AbortSignal) => Promise<any>} */
const askJson = async (path, query, signal) =>
  parseAnswer(await (await ask(path, query, signal)).text());

/** @type {import("logctl/source.js").Source} */
export const served = {
  leftOut: "",
  overview: () => askJson("run", {}),
  frame: async (query) => decodeFrame(await (await ask("frame", query)).arrayBuffer()),
  row: (place, rid) => askJson("row", { ...place, rid }),
  series: (query) => askJson("series", query),
  verdict: (options, signal) => askJson("verdict", options, signal),
  spread: (options, signal, from) => askJson("spread", { ...options, from }, signal),
};
