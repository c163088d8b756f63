// The panels that look into a queue, and at one FlowFile in it.

import { ask, reason, request } from "./api.js";
import { html } from "./dom.js";
import { NOTHING } from "./flow.js";
import * as format from "./format.js";
import { throughput } from "./panels.js";
import { attributeTable, button, facts, fetched, heading, live, note, row, section } from "./parts.js";
import { link } from "./place.js";

/** @typedef {import("./flow.js").Flow} Flow */

/** How many bytes of content are shown, as text and as hexadecimal. */
const PREVIEW = 128 * 1024;
const HEX_PREVIEW = 2048;

/** The latest listing, by id, since a FlowFile may have moved on by the time that it is clicked. @type {Map<string, FlowFile>} */
let listed = new Map();

/** @param {Flow} flow @param {string} connection */
async function list(flow, connection) {
  const answer = await ask("queue", { flow: flow.key, connection });
  listed = new Map(answer.result.map((file) => [file.id, file]));
  return answer;
}

/** Ages are by the worker's clock. @param {Flow} flow @param {string} time */
const age = (flow, time) => format.duration((Date.parse(flow.status.time) - Date.parse(time)) * 1e6);

/** @param {Flow} flow @param {string} id @returns {View} */
export function queuePanel(flow, id) {
  const connection = flow.connections.get(id);
  /** @param {string} node */
  const end = (node) => html("a", { href: link(flow.placeOf(node)) }, flow.title(node));
  const limits = [connection?.maxCount && `${format.count(connection.maxCount)} FlowFiles`, connection?.maxBytes && format.bytes(connection.maxBytes)];
  const figures = live(() => {
    const { queued = NOTHING, fill = 0, oldest = 0, backPressure } = flow.status.connections[id] ?? {};
    return [
      note(backPressure && "Back pressure: this queue is full, and holds up what feeds it.", "bad"),
      facts([
        ["Relationships", connection?.relationships?.join(", ")],
        ["Queued", format.volume(queued)],
        ["Oldest", queued.flowFiles > 0 && format.duration(oldest)],
        ["Fill", limits.some(Boolean) ? `${format.percent(fill)} of ${limits.filter(Boolean).join(" or ")}` : "no limit"],
        ["In", throughput(flow, (s) => s.connections[id]?.in)],
        ["Out", throughput(flow, (s) => s.connections[id]?.out)],
        ["Expiration", connection?.expiration ? format.duration(connection.expiration) : undefined],
        ["Load balancing", connection?.loadBalance],
      ]),
    ];
  });
  const files = fetched(async () => {
    const { result, warning } = await list(flow, id);
    const rows = result.map((file) => {
      const details = [`waiting ${age(flow, file.queued)}`, file.penalizedUntil && "penalized", flow.status.workers.length > 1 && file.worker];
      return row({ connection: id, file: file.id }, file.attributes.filename ?? file.id, format.bytes(file.size), details.filter(Boolean).join(" · "));
    });
    const some = rows.length > 0 && rows.length < (flow.status.connections[id]?.queued.flowFiles ?? 0);
    return [note(warning, "warn"), section(some ? `The first ${rows.length} FlowFiles` : "FlowFiles", rows, "The queue is empty.")];
  });
  const ends = connection ? [end(connection.from), " → ", end(connection.to)] : ["Not in the flow any more"];
  const title = heading(flow.status.connections[id]?.name ?? id, ...ends);
  const update = () => {
    figures.update?.();
    // A list that moves under the pointer cannot be clicked.
    if (!files.element.querySelector(".row:hover")) files.update();
  };
  return { element: html("div", {}, title, figures.element, files.element), update };
}

/** @param {Flow} flow @param {string} connection @param {string} id @returns {View} */
export function filePanel(flow, connection, id) {
  const body = fetched(async () => {
    if (!listed.has(id)) await list(flow, connection);
    const file = listed.get(id);
    const lineage = html("a", { class: "button", href: link({ lineage: id }) }, "Lineage");
    if (!file) return [note("It has left this queue."), html("div", { class: "actions" }, lineage)];

    const selection = { flow: flow.key, connection, id, worker: file.worker };
    const failure = html("p", { class: "bad" });
    const save = () => download(selection, file.attributes.filename ?? id).catch((error) => (failure.textContent = reason(error)));
    const content = await request("content", { ...selection, limit: String(PREVIEW) })
      .then(async (response) => preview(new Uint8Array(await response.arrayBuffer()), file.size))
      .catch((error) => [note(reason(error), "warn")]);
    return [
      html("div", { class: "actions" }, lineage, button("Download", save)),
      failure,
      facts([
        ["Size", format.bytes(file.size)],
        ["Queued", format.clock(file.queued)],
        ["Created", format.clock(file.created)],
        ["Penalized until", file.penalizedUntil && format.clock(file.penalizedUntil)],
        ["Attempts", file.attempts ? String(file.attempts) : undefined],
        ["Worker", file.worker],
      ]),
      section("Content", content),
      section("Attributes", [attributeTable({ ...file.attributes, uuid: id })]),
    ];
  });
  const back = html("a", { href: link({ connection }) }, flow.status.connections[connection]?.name ?? connection);
  return { element: html("div", {}, heading("FlowFile", "in ", back), body.element) };
}

/** @param {Uint8Array} data @param {number} size */
function preview(data, size) {
  if (data.length === 0) return [note("Empty.")];
  const text = new TextDecoder().decode(data, { stream: true });
  const binary = /[\0\uFFFD]/.test(text);
  const shown = binary ? HEX_PREVIEW : PREVIEW;
  return [
    binary ? html("pre", { class: "hex" }, hex(data.subarray(0, shown))) : html("pre", {}, text),
    note(size > shown && `These are the first ${format.bytes(shown)}. Download it for the rest.`),
  ];
}

/** @param {Uint8Array} data */
function hex(data) {
  const lines = [];
  for (let at = 0; at < data.length; at += 8) {
    const line = [...data.subarray(at, at + 8)];
    const letters = String.fromCharCode(...line).replace(/[^ -~]/g, "·");
    lines.push(`${at.toString(16).padStart(4, "0")}  ${line.map((b) => b.toString(16).padStart(2, "0")).join(" ").padEnd(23)}  ${letters}`);
  }
  return lines.join("\n");
}

/** @param {Record<string, string>} selection @param {string} name */
async function download(selection, name) {
  const href = URL.createObjectURL(await (await request("content", selection)).blob());
  html("a", { href, download: name }).click();
  URL.revokeObjectURL(href);
}
