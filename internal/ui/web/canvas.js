import { byId, svg } from "./dom.js";
import { go } from "./place.js";
import { bounds, sceneOf } from "./scene.js";
import { drawBox, drawEdge } from "./shapes.js";
import { Viewport } from "./viewport.js";

/** Shows one group of a flow. */
export class Canvas {
  viewport = new Viewport(byId("canvas"), byId("world"));
  /** What is drawn, by id. @type {Map<string, View & {rect: Rect, wire?: Element}>} */
  items = new Map();
  /** Where each group that has been visited was left. @type {Map<string, [number, number, number]>} */
  visited = new Map();
  /** @type {import("./flow.js").Flow | undefined} */
  flow;
  group = "";

  constructor() {
    byId("canvas").addEventListener("click", (event) => event.target === event.currentTarget && go({}));
  }

  /** @param {import("./flow.js").Flow} flow @param {string} group */
  show(flow, group) {
    if (flow === this.flow && group === this.group) return;
    const { x, y, scale } = this.viewport;
    this.visited.set(`${this.flow?.key}/${this.group}`, [x, y, scale]);
    Object.assign(this, { flow, group });

    const { boxes, edges } = sceneOf(flow, group);
    this.items.clear();
    for (const box of boxes) this.items.set(box.id, { ...drawBox(box, flow), rect: box });
    for (const edge of edges) this.items.set(edge.connection.id, { ...drawEdge(edge, flow), rect: edge.label });
    const items = [...this.items.values()];
    byId("world").replaceChildren(svg("g", {}, ...items.map((item) => item.wire)), ...items.map((item) => item.element));
    const left = this.visited.get(`${flow.key}/${group}`);
    if (left) this.viewport.moveTo(...left);
    else this.fit();
  }

  fit() {
    this.viewport.fit(bounds([...this.items.values()].map((item) => item.rect)));
  }

  update() {
    for (const item of this.items.values()) item.update?.();
  }

  /** Gives a class to these items, and takes it from the rest. @param {string} name @param {Set<string>} ids */
  mark(name, ids) {
    for (const [id, { element, wire }] of this.items) {
      element.classList.toggle(name, ids.has(id));
      wire?.classList.toggle(name, ids.has(id));
    }
  }

  select(id = "") {
    this.mark("selected", new Set([id]));
    const item = this.items.get(id);
    if (item) this.viewport.reveal(item.rect);
  }
}
