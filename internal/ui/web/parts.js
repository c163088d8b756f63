// The pieces that panels are made of.

import { reason } from "./api.js";
import { html, refill } from "./dom.js";
import { link } from "./place.js";

/** @typedef {import("./dom.js").Child} Child */

/** @param {string} title @param {Child[]} subtitle */
export const heading = (title, ...subtitle) =>
  html("div", {}, html("a", { class: "close", href: link({}), title: "Close (Esc)" }, "×"), html("h1", {}, title), html("p", { class: "faint" }, ...subtitle));

/** @param {string} title @param {Child[]} children @param {string} [ifNone] leaves the section out if not given */
export const section = (title, children, ifNone) =>
  html("section", {}, ...(children.length || ifNone ? [html("h2", {}, title), ...(children.length ? children : [note(ifNone)])] : []));

/** @param {Child} text */
export const note = (text, kind = "faint") => Boolean(text) && html("p", { class: kind }, text);

/** Lets a long name wrap at its dots. @param {string} name */
const breakable = (name) => name.split(/(?<=\.)/).flatMap((part) => [part, html("wbr")]);

/** A table of the facts that have a value. @param {[string, Child][]} pairs */
export const facts = (pairs) => html("dl", {}, ...pairs.flatMap(([name, value]) => (value || value === "" ? [html("dt", {}, ...breakable(name)), html("dd", {}, value)] : [])));

/** @param {Record<string, string> | null} attributes */
export const attributeTable = (attributes) => facts(Object.entries(attributes ?? {}).sort(([a], [b]) => a.localeCompare(b)));

/** @param {Place} place @param {string} title @param {string} aside @param {string} [detail] */
export const row = (place, title, aside, detail, kind = "faint") =>
  html("a", { class: "row", href: link(place) }, html("b", {}, title), html("span", { class: kind }, aside), detail && html("small", {}, detail));

/** @param {string} label @param {() => void} action */
export function button(label, action) {
  const element = html("button", {}, label);
  element.addEventListener("click", action);
  return element;
}

/** A part that follows the flow's figures. @param {() => Child[]} render @returns {View} */
export function live(render) {
  const element = html("div");
  return { element, update: () => refill(element, ...render()) };
}

/** A part that has to ask first. Updating asks again, unless an answer is still due. @param {() => Promise<Child[]>} render */
export function fetched(render) {
  const element = html("div", {}, note("Loading…"));
  let waiting = false;
  const update = async () => {
    if (waiting) return;
    waiting = true;
    refill(element, ...(await render().catch((error) => [note(reason(error), "bad")])));
    waiting = false;
  };
  update();
  return { element, update };
}
