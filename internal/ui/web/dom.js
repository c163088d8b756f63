// Everything on the page is built here, from text nodes and never from markup.

/** @typedef {Record<string, string | number | undefined>} Attributes */
/** @typedef {Node | string | false | undefined} Child */

/** @template {Element} E @param {E} element @param {Attributes} attributes @param {Child[]} children @returns {E} */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined) element.setAttribute(name, String(value));
  }
  for (const child of children) {
    if (child) element.append(child);
  }
  return element;
}

/** @param {string} tag @param {Attributes} attributes @param {Child[]} children */
export const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

/** @param {string} tag @param {Attributes} attributes @param {Child[]} children */
export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {Element} element @param {string} text */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/**
 * Brings an element's children up to date. What has only new text stays in
 * place, so that a click or a selection survives the next poll.
 * @param {Node} element @param {Child[]} children
 */
export function refill(element, ...children) {
  patch(element, html("div", {}, ...children));
}

/** @param {Node} old @param {Node} fresh */
function patch(old, fresh) {
  const wanted = [...fresh.childNodes];
  wanted.forEach((child, i) => {
    const present = old.childNodes[i];
    if (!present) old.appendChild(child);
    else if (present.cloneNode().isEqualNode(child.cloneNode())) patch(present, child);
    else present.replaceWith(child);
  });
  while (old.childNodes.length > wanted.length) old.lastChild?.remove();
}
