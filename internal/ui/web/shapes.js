// How each thing on the canvas looks, and how it follows the figures.

import { setText, svg } from "./dom.js";
import { NOTHING, sum } from "./flow.js";
import * as format from "./format.js";
import { clip, wrap } from "./label.js";
import { link } from "./place.js";

/** @typedef {import("./flow.js").Flow} Flow */

/** The shares of a queue's limit at which NiFi's gauge changes colour. */
const FILLING = 0.6;
const FULL = 0.85;

const GLYPHS = {
  running: "M0 0 12 7 0 14z",
  starting: "M7 0 14 7 7 14 0 7z",
  halted: "M0 1h12v12H0z",
  port: "M0 5h7V0l8 7-8 7V9H0z",
  funnel: "M0 0h22l-8.5 10v10l-5-3v-7z",
};

/** @param {string} kind @param {number} x @param {number} y */
const text = (kind, x, y, content = "") => svg("text", { class: kind, x, y }, content);

/** @param {string} d @param {number} x @param {number} y */
const glyph = (d, x, y) => svg("path", { class: "glyph", d, transform: `translate(${x} ${y})` });

/** @param {Rect} rect @param {string} kind @param {Place} place @param {string} hint @param {number} rx */
function frame({ x, y, width, height }, kind, place, hint, rx) {
  const attributes = { class: kind, href: link(place), transform: `translate(${x - width / 2} ${y - height / 2})` };
  return svg("a", attributes, svg("title", {}, hint), svg("rect", { class: "frame", width, height, rx }));
}

/** @param {Box} box @param {number} height */
const band = ({ width }, height) => svg("path", { class: "band", d: `M0 ${height}V8q0-8 8-8H${width - 8}q8 0 8 8V${height}z` });

/** @param {Box} box */
const headline = ({ title, width, height }) =>
  wrap(title, width - 20, 32).map((line, i, { length }) => text("headline", width / 2, height / 2 + 11 + 38 * (i - (length - 1) / 2), line));

/** Three figures side by side, each with small print. @param {Box} box @param {number} top @param {string[]} captions */
function columns(box, top, captions) {
  const cells = captions.map((caption, i) => {
    const x = 14 + (i * (box.width - 4)) / 2.72;
    return [text("caption", x, top, caption), text("figure", x, top + 17), text("minor", x, top + 32)];
  });
  /** @param {string[][]} values */
  const show = (values) => values.forEach((pair, i) => pair.forEach((value, j) => setText(cells[i][j + 1], value)));
  return { elements: cells.flat(), show };
}

/** The mark for recent problems among some components. @param {Element} element @param {Box} box @param {Flow} flow @param {string[]} ids */
function bulletin(element, box, flow, ids) {
  const hint = svg("title");
  element.append(svg("g", { class: "bulletin", transform: `translate(${box.width - 4} 4)` }, hint, svg("circle", { r: 12 }), text("", 0, 4, "!")));
  return () => {
    const problems = ids.flatMap((id) => flow.status.components[id]?.problems ?? []);
    const troubled = problems.some((problem) => !problem.warning);
    element.classList.toggle("troubled", troubled);
    element.classList.toggle("warned", !troubled && problems.length > 0);
    setText(hint, problems[0]?.message ?? "");
  };
}

/** A rate and a total. @param {Flow} flow @param {(status: Status) => Volume | undefined} pick */
const traffic = (flow, pick) => [format.rate(flow.rate((s) => pick(s)?.flowFiles)), format.volume(pick(flow.status) ?? NOTHING)];

/** @param {Box} box @param {Flow} flow @returns {View} */
function processor(box, flow) {
  const { id, width } = box;
  const element = frame(box, "processor", { node: id }, `${box.title} (${box.type})`, 8);
  const state = glyph("", 14, 16);
  const figures = columns(box, 64, ["IN", "OUT", "BUSY"]);
  const names = [text("title", 36, 21, clip(box.title, width - 54, 15)), text("minor", 36, 37, clip(box.type, width - 50, 11))];
  element.append(svg("g", { class: "detail" }, band(box, 46), state, ...names, ...figures.elements), ...headline(box));
  const showProblems = bulletin(element, box, flow, [id]);
  const update = () => {
    const { phase = "stopped", errors = 0 } = flow.status.components[id] ?? {};
    for (const name of ["starting", "disabled", "stopped"]) element.classList.toggle(name, phase === name);
    state.setAttribute("d", phase === "running" || phase === "starting" ? GLYPHS[phase] : GLYPHS.halted);
    const note = phase !== "running" ? phase : errors ? `${format.count(errors)} error${errors > 1 ? "s" : ""}` : "";
    const busy = format.percent(flow.rate((s) => s.components[id]?.busy) / 1e9);
    figures.show([traffic(flow, (s) => s.components[id]?.in), traffic(flow, (s) => s.components[id]?.out), [busy, note]]);
    showProblems();
  };
  return { element, update };
}

/** @param {Box} box @param {Flow} flow @returns {View} */
function group(box, flow) {
  const nodes = flow.within(box.id);
  const ids = new Set(nodes.map((node) => node.id));
  const processors = nodes.filter((node) => node.kind === "processor");
  /** @param {boolean} from @param {boolean} to */
  const across = (from, to) => {
    const connections = [...flow.connections.values()].filter((c) => ids.has(c.from) === from && ids.has(c.to) === to);
    return (/** @type {Status} */ s, /** @type {"in" | "out" | "queued"} */ key) => sum(connections.map((c) => s.connections[c.id]?.[key] ?? NOTHING));
  };
  const [entering, leaving, inside] = [across(false, true), across(true, false), across(true, true)];

  const element = frame(box, "group", { group: box.id }, `Open ${box.title}`, 8);
  const census = text("minor", 14, 58);
  const figures = columns(box, 84, ["IN", "OUT", "QUEUED"]);
  const title = text("title", 14, 24, clip(box.title, box.width - 36, 15));
  element.append(svg("g", { class: "detail" }, band(box, 38), title, census, ...figures.elements), ...headline(box));
  const showProblems = bulletin(element, box, flow, [...ids]);
  const update = () => {
    const phases = processors.map((node) => flow.status.components[node.id]?.phase ?? "stopped");
    setText(census, [...new Set(phases)].map((phase) => `${phases.filter((p) => p === phase).length} ${phase}`).join(" · ") || "no processors");
    const queued = inside(flow.status, "queued");
    figures.show([traffic(flow, (s) => entering(s, "out")), traffic(flow, (s) => leaving(s, "in")), [format.count(queued.flowFiles), format.bytes(queued.bytes)]]);
    showProblems();
  };
  return { element, update };
}

/** @param {Box} box @param {Flow} flow @returns {View} */
export function drawBox(box, flow) {
  if (box.kind === "processor") return processor(box, flow);
  if (box.kind === "group") return group(box, flow);
  const element = frame(box, "passage", { node: box.id }, box.title, box.kind === "funnel" ? 8 : box.height / 2);
  if (box.kind === "funnel") element.append(glyph(GLYPHS.funnel, 11, 13));
  else element.append(glyph(GLYPHS.port, 16, 15), text("title", 42, 27, clip(box.title, box.width - 56, 15)));
  return { element };
}

/** @param {Edge} edge @param {Flow} flow @returns {View & {wire: Element}} */
export function drawEdge({ connection, label, path, from, to }, flow) {
  const { id, name, relationships } = connection;
  const port = to.kind === "group" ? `to ${flow.title(connection.to)}` : from.kind === "group" ? `from ${flow.title(connection.from)}` : "";
  // The compiler describes an unnamed connection by its ends, which the canvas shows anyway.
  const title = name.includes(" -> ") ? relationships?.join(", ") || port || "queue" : name.slice(name.lastIndexOf("/") + 1);
  const element = frame(label, "queue", { connection: id }, `${name}\n${relationships?.join(", ") ?? ""}`, 6);
  const span = label.width - 20;
  const [queued, speed] = [text("minor", 10, 32), text("minor end", 10 + span, 32)];
  const level = svg("rect", { class: "level", x: 10, y: 37, height: 4, rx: 2 });
  const gauge = svg("rect", { class: "gauge", x: 10, y: 37, width: span, height: 4, rx: 2 });
  const [brief, briefTitle] = [text("headline", label.width / 2, 30), clip(title, span, 24)];
  element.append(svg("g", { class: "detail" }, text("title", 10, 17, clip(title, span, 12)), queued, speed), brief, gauge, level);
  const wire = svg("path", { class: "wire", d: path });
  const update = () => {
    const { queued: held = NOTHING, fill = 0, backPressure = false } = flow.status.connections[id] ?? {};
    const rate = flow.rate((s) => s.connections[id]?.in.flowFiles);
    setText(queued, held.flowFiles ? format.volume(held) : "empty");
    setText(brief, held.flowFiles ? format.count(held.flowFiles) : briefTitle);
    setText(speed, backPressure ? "full" : rate ? format.rate(rate) : "");
    level.setAttribute("width", String(held.flowFiles ? Math.max(Math.min(fill, 1) * span, 4) : 0));
    element.classList.toggle("holding", held.flowFiles > 0);
    element.classList.toggle("filling", fill > FILLING);
    element.classList.toggle("full", fill > FULL);
    wire.classList.toggle("flowing", rate > 0);
    wire.classList.toggle("full", backPressure);
  };
  return { element, wire, update };
}
