// A scene is what one group's canvas holds: boxes, and edges that each have a label.

import { shortType } from "./format.js";
import { layOut } from "./layout.js";
import { route, routeLoop } from "./route.js";

/** Each kind's size here, and on NiFi's canvas, where a position is the top left corner. */
const SIZES = {
  processor: { width: 312, height: 108, nifi: [352, 128] },
  group: { width: 340, height: 132, nifi: [384, 176] },
  inputPort: { width: 220, height: 44, nifi: [240, 48] },
  outputPort: { width: 220, height: 44, nifi: [240, 48] },
  funnel: { width: 44, height: 44, nifi: [48, 48] },
};
const LABEL = { width: 184, height: 46 };

/** @param {import("./flow.js").Flow} flow @param {string} group @returns {Scene} */
export function sceneOf(flow, group) {
  /** @type {Map<string, Box>} */
  const boxes = new Map();
  /** @param {PlanNode | PlanGroup} item @param {Box["kind"]} kind */
  const add = ({ id, type, position }, kind) => {
    const { width, height, nifi } = SIZES[kind];
    const [x, y] = [(position?.x ?? 0) + nifi[0] / 2, (position?.y ?? 0) + nifi[1] / 2];
    boxes.set(id, { id, kind, title: flow.title(id), type: shortType(type), x, y, width, height, placed: Boolean(position) });
  };
  for (const node of flow.nodes.values()) if ((node.group ?? "") === group) add(node, node.kind);
  for (const child of flow.groups.values()) if ((child.parent ?? "") === group) add(child, "group");

  /** @param {string} id */
  const boxAround = (id) => boxes.get([...flow.ancestry(flow.nodes.get(id)?.group), id].find((at) => boxes.has(at)) ?? "");
  const edges = [...flow.connections.values()].flatMap((connection) => {
    const [from, to] = [boxAround(connection.from), boxAround(connection.to)];
    return from && to && flow.groupOf(connection) === group ? [{ connection, from, to, label: { x: 0, y: 0, ...LABEL }, path: "" }] : [];
  });
  const scene = { boxes: [...boxes.values()], edges };
  arrange(scene);
  return scene;
}

/** Keeps the export's own positions, and lays out the rest to the right of them. @param {Scene} scene */
function arrange({ boxes, edges }) {
  // A file that was generated, not drawn, may have everything in one spot.
  if (new Set(boxes.map((box) => `${box.x},${box.y}`)).size <= boxes.length / 2) boxes.forEach((box) => (box.placed = false));
  const placed = boxes.filter((box) => box.placed);
  const drawn = bounds(placed);
  const free = edges.filter((edge) => !edge.from.placed && !edge.to.placed);
  layOut(boxes.filter((box) => !box.placed), free, { x: drawn.x + drawn.width / 2 + 300, y: drawn.y - drawn.height / 2 });

  /** @type {Rect[]} */
  const taken = [...boxes, ...edges.filter((edge) => edge.path).map((edge) => edge.label)];
  /** Short edges have the least choice, so they go first. @param {Edge} edge */
  const length = ({ from, to }) => (from === to ? Infinity : Math.hypot(from.x - to.x, from.y - to.y));
  for (const edge of edges.filter((edge) => !edge.path).sort((a, b) => length(a) - length(b) || 0)) {
    (edge.from === edge.to ? routeLoop : route)(edge, taken);
    taken.push(edge.label);
  }
}

/** @param {Rect[]} rects @returns {Rect} */
export function bounds(rects) {
  if (rects.length === 0) return { x: 0, y: 0, width: 0, height: 0 };
  const [left, right] = [Math.min(...rects.map((r) => r.x - r.width / 2)), Math.max(...rects.map((r) => r.x + r.width / 2))];
  const [top, bottom] = [Math.min(...rects.map((r) => r.y - r.height / 2)), Math.max(...rects.map((r) => r.y + r.height / 2))];
  return { x: (left + right) / 2, y: (top + bottom) / 2, width: right - left, height: bottom - top };
}
