// Finding and making elements. A string only ever becomes a text node, never markup.

/** @type {(id: string) => HTMLElement} */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {(id: string) => HTMLInputElement} */
export const field = (id) => /** @type {HTMLInputElement} */ (byId(id));

/** @type {(letter: string) => string} */
export const escaped = (letter) => `\\u${letter.charCodeAt(0).toString(16).padStart(4, "0")}`;

/**
 * Spells out each byte that is not UTF-8, and each character that is unseen or turns text around.
 * @param {string} text
 */
export const legible = (text) =>
  text.replace(/(?![\n\t])[\p{Cs}\p{Cc}\p{Bidi_C}\u200b]/gu, escaped);

/** @type {(tag: string, className: string, ...children: (Node | string)[]) => HTMLElement} */
export function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children.map((child) => typeof child === "string" ? legible(child) : child));
  return element;
}

/** @type {(tag: string, attributes: Record<string, string>) => SVGElement} */
export function makeSvg(tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

/**
 * Shows an element with this text, or hides it if there is none.
 * @param {string} id
 * @param {string} text
 */
export function say(id, text) {
  byId(id).textContent = legible(text);
  byId(id).hidden = text === "";
}

/**
 * Sets an input, unless the user is in the middle of typing in it.
 * @param {string} id
 * @param {string} value
 */
export function setField(id, value) {
  const input = field(id);
  input.oninput = () => { input.dataset.typing = "yes"; };
  input.onblur = input.onchange = () => { delete input.dataset.typing; };
  if (!input.dataset.typing && input.value !== value) input.value = value;
}

/**
 * Fills a menu. Choices that have not changed are left alone, so that an open menu stays open.
 * @param {string} id
 * @param {string[][]} choices each a value, and a label if that differs
 * @param {string} chosen
 */
export function setMenu(id, choices, chosen) {
  const menu = field(id), signature = JSON.stringify(choices);
  if (menu.dataset.choices !== signature) {
    menu.dataset.choices = signature;
    menu.replaceChildren(...choices.map(([value, label]) =>
      new Option(legible(label || value), value)));
  }
  if (menu.value !== chosen) menu.value = chosen;
}

/** @type {(element: HTMLElement, pressed: boolean) => void} */
export const setPressed = (element, pressed) => element.setAttribute("aria-pressed", `${pressed}`);
