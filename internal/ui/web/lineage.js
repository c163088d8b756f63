// The parts that show provenance.

import { ask } from "./api.js";
import { html } from "./dom.js";
import * as format from "./format.js";
import { attributeTable, fetched, heading, note, row, section } from "./parts.js";
import { link } from "./place.js";

/** @typedef {import("./flow.js").Flow} Flow */

/** A lineage shows this many events at most. */
const SHOWN = 500;

/** @param {Flow} flow @param {string} title @param {Record<string, string>} query */
export const recentEvents = (flow, title, query) =>
  fetched(async () => {
    const { result, warning } = await ask("events", { flow: flow.key, ...query });
    const rows = result.map((event) => {
      const details = [event.kind, !query.component && event.name, event.relationship, format.bytes(event.size)];
      return row({ lineage: event.id }, event.attributes?.filename ?? event.id, format.clock(event.time), details.filter(Boolean).join(" · "));
    });
    return [note(warning, "warn"), section(title, rows, "The provenance has none.")];
  });

/**
 * A FlowFile's story. trace is told the ids of what it went through.
 * @param {Flow} flow @param {string} id @param {(ids: Set<string>) => void} trace @returns {View}
 */
export function lineagePanel(flow, id, trace) {
  const body = fetched(async () => {
    const { result, warning } = await ask("lineage", { flow: flow.key, id });
    const events = result.events ?? [];
    if (body.element.isConnected) trace(pathOf(flow, events));
    return [
      note(warning, "warn"),
      note((result.partial || events.length > SHOWN) && "It has more relatives than are shown.", "warn"),
      note(events.length === 0 && "The provenance has nothing on it. Old events make way for new ones."),
      html("ol", { class: "timeline" }, ...events.slice(0, SHOWN).map((event) => step(flow, event, id))),
    ];
  });
  return { element: html("div", {}, heading("Lineage", id), body.element) };
}

/** @param {Flow} flow @param {ProvenanceEvent[]} events */
function pathOf(flow, events) {
  const ids = new Set(events.flatMap(({ component }) => [component, ...flow.ancestry(flow.nodes.get(component)?.group)]));
  const taken = new Set(events.map((event) => `${event.component}\n${event.relationship}`));
  const connections = [...flow.connections.values()];
  const used = connections.filter((c) => c.relationships?.some((name) => taken.has(`${c.from}\n${name}`)));
  // Ports and funnels pass on all that they get. The list grows as it is walked.
  for (const { id, to } of used) {
    ids.add(id);
    if (flow.nodes.get(to)?.kind === "processor") continue;
    ids.add(to);
    used.push(...connections.filter((c) => c.from === to && !used.includes(c)));
  }
  return ids;
}

/** @param {Flow} flow @param {ProvenanceEvent} event @param {string} subject */
function step(flow, event, subject) {
  const known = flow.nodes.has(event.component);
  const parents = (event.parents?.length ?? 0) + (event.moreParents ?? 0);
  const details = [format.clock(event.time), format.bytes(event.size), event.contentChanged && "new content", parents > 1 && `from ${parents}`, event.ended && "ended"];
  const changes = (event.changes ?? []).map(({ key, before, after }) =>
    html("div", { class: "change" }, `${key} `, before !== null && html("del", {}, before || '""'), " ", after !== null && html("ins", {}, after || '""')));
  return html("li", { class: event.id === subject ? "own" : undefined },
    html("span", { class: "kind" }, event.kind),
    known ? html("a", { href: link(flow.placeOf(event.component)) }, flow.title(event.component)) : event.name,
    event.relationship && ` → ${event.relationship}`,
    html("details", {}, html("summary", {}, details.filter(Boolean).join(" · ")), attributeTable(event.attributes)),
    event.id !== subject && html("a", { href: link({ lineage: event.id }) }, `relative ${event.id.slice(0, 8)}`),
    ...changes);
}
