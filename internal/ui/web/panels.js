// The panels that show figures: the flow's, and a component's.

import { html } from "./dom.js";
import { NOTHING, sum } from "./flow.js";
import * as format from "./format.js";
import { recentEvents } from "./lineage.js";
import { button, facts, heading, live, note, row, section } from "./parts.js";

/** @typedef {import("./flow.js").Flow} Flow */

const LISTED = 30;
const KINDS = { processor: "Processor", funnel: "Funnel", inputPort: "Input port", outputPort: "Output port" };

/** @template T @param {Record<string, T | undefined>} record */
const entries = (record) => /** @type {[string, T][]} */ (Object.entries(record));

/** @param {Flow} flow @param {(status: Status) => Volume | undefined} pick */
export const throughput = (flow, pick) =>
  `${format.rate(flow.rate((s) => pick(s)?.flowFiles))} · ${format.bytes(flow.rate((s) => pick(s)?.bytes))}/s`;

/** The figures at the top of the page. @param {Flow} flow */
export function totals(flow) {
  const { workers, connections, disk } = flow.status;
  return [
    ["Workers", String(workers.length)],
    ["Received", throughput(flow, (s) => s.received)],
    ["Finished", throughput(flow, (s) => s.ended)],
    ["Queued", format.volume(sum(entries(connections).map(([, c]) => c.queued)))],
    ["Disk used", disk.total ? format.percent(1 - disk.free / disk.total) : "–"],
  ].map(([name, value]) => html("div", {}, html("small", {}, name), html("b", {}, value)));
}

/** What needs looking at, anywhere in the flow. @param {Flow} flow @param {string} group @returns {View} */
export function overview(flow, group) {
  const processors = flow.within(group).filter((node) => node.kind === "processor").length;
  const groups = [...flow.groups.values()].filter((child) => (child.parent ?? "") === group);
  return live(() => {
    const { components, connections } = flow.status;
    const problems = entries(components).flatMap(([id, { problems }]) => (problems ? [{ id, ...problems[0] }] : []));
    const waiting = entries(connections).filter(([, c]) => c.queued.flowFiles > 0);
    return [
      html("h1", {}, flow.title(group)),
      note(`${processors} processor${processors === 1 ? "" : "s"}`),
      section("Problems in the flow", problems.slice(0, LISTED).map((p) =>
        row(flow.placeOf(p.id), flow.title(p.id), format.clock(p.time), p.message, p.warning ? "warn" : "bad")), "None in the last five minutes."),
      section("Waiting in the flow", waiting.sort(([, a], [, b]) => b.oldest - a.oldest).slice(0, LISTED).map(([id, c]) =>
        row(flow.placeOf(id), c.name, format.volume(c.queued), queueNote(c), c.backPressure ? "bad" : "faint")), "Every queue is empty."),
      section("Groups", groups.map(({ id }) => row({ group: id }, flow.title(id), "›"))),
      section("Services", group ? [] : [...flow.services.values()].map(({ id, name, type }) =>
        row({ node: id }, name, components[id]?.phase ?? "", format.shortType(type)))),
    ];
  });
}

/** @param {ConnectionStatus} c */
const queueNote = (c) =>
  [`oldest ${format.duration(c.oldest)}`, c.backPressure && "back pressure", c.removed && "no longer in the flow"].filter(Boolean).join(" · ");

/** @param {PlanNode["schedule"]} schedule */
function describeSchedule({ period, cron, concurrency = 1, primaryOnly } = {}) {
  const when = cron ?? (period ? `every ${format.duration(period)}` : "continuous");
  return [when, concurrency > 1 && `${concurrency} tasks`, primaryOnly && "primary worker only"].filter(Boolean).join(", ");
}

/** A node or a service. @param {Flow} flow @param {string} id @returns {View} */
export function componentPanel(flow, id) {
  const node = flow.nodes.get(id);
  const type = format.shortType((node ?? flow.services.get(id))?.type) || (node ? KINDS[node.kind] : "Not in the flow any more");
  /** @param {"from" | "to"} near @param {"from" | "to"} far */
  const queues = (near, far) => [...flow.connections.values()].filter((c) => c[near] === id).map((c) =>
    row(flow.placeOf(c.id), flow.title(c[far]), format.volume(flow.status.connections[c.id]?.queued ?? NOTHING), c.relationships?.join(", ")));
  /** @param {"in" | "out"} way */
  const traffic = (way) => `${throughput(flow, (s) => s.components[id]?.[way])}\n${format.volume(flow.status.components[id]?.[way] ?? NOTHING)} in all`;

  const figures = live(() => {
    const { phase, errors = 0, busy = 0, problems = [] } = flow.status.components[id] ?? {};
    return [
      facts([
        ["State", phase],
        ["Schedule", node?.kind === "processor" && !node.disabled && describeSchedule(node.schedule)],
        ["In", node && traffic("in")],
        ["Out", node && traffic("out")],
        ["Working time", node && format.duration(busy)],
        ["Errors", format.count(errors)],
        ["Terminated", node?.terminated?.join(", ")],
      ]),
      section("Problems", problems.map((p) =>
        html("div", { class: p.warning ? "problem warning" : "problem" }, html("small", {}, `${format.clock(p.time)} · ${p.worker}`), p.message))),
      section("Comes from", queues("to", "from")),
      section("Goes to", queues("from", "to")),
    ];
  });
  const events = node && recentEvents(flow, "Latest FlowFiles", { component: id });
  const refresh = events && html("div", { class: "actions" }, button("Refresh the list", events.update));
  return { element: html("div", {}, heading(flow.title(id), type), figures.element, events?.element, refresh), update: figures.update };
}

/** Components by name or type, and FlowFiles from the provenance. @param {Flow} flow @param {string} text @returns {View} */
export function searchPanel(flow, text) {
  /** @type {Named[]} */
  const all = [...flow.groups.values(), ...flow.nodes.values(), ...flow.services.values()];
  const found = all.filter(({ id, type }) => id === text || `${flow.title(id)}\n${format.shortType(type)}`.toLowerCase().includes(text.toLowerCase()));
  const rows = found.slice(0, LISTED).map(({ id, name, type }) => row(flow.placeOf(id), flow.title(id), format.shortType(type), name === flow.title(id) ? "" : name));
  const more = note(found.length > LISTED && `and ${found.length - LISTED} more`);
  return { element: html("div", {}, heading("Search", text), section("Components", rows), more, recentEvents(flow, "FlowFiles", { text }).element) };
}
