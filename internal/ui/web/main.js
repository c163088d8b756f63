// The page shows the place that its address names, and polls for the figures.

import { ask, reason, takeToken } from "./api.js";
import { Canvas } from "./canvas.js";
import { byId, html, refill } from "./dom.js";
import { Flow } from "./flow.js";
import { lineagePanel } from "./lineage.js";
import { componentPanel, overview, searchPanel, totals } from "./panels.js";
import { go, here, link } from "./place.js";
import { filePanel, queuePanel } from "./queue.js";

const POLL = 1000;
const ZOOM_STEP = 1.3;

const canvas = new Canvas();
const chooser = /** @type {HTMLSelectElement} */ (byId("flows"));
const search = /** @type {HTMLInputElement} */ (byId("search"));
/** @type {Flow | undefined} */
let flow;
/** @type {View | undefined} */
let panel;

/** @param {Flow} flow @param {Place} place @returns {View} */
function panelFor(flow, { group = "", node, connection, file, lineage, search }) {
  if (lineage) return lineagePanel(flow, lineage, (ids) => canvas.mark("traced", ids));
  if (connection) return file ? filePanel(flow, connection, file) : queuePanel(flow, connection);
  if (node) return componentPanel(flow, node);
  return search ? searchPanel(flow, search) : overview(flow, group);
}

function show() {
  takeToken();
  const place = here();
  if (!flow || flow.key !== place.flow) {
    [flow, panel] = [undefined, undefined];
    for (const id of ["world", "panel", "crumbs", "totals"]) byId(id).replaceChildren();
    return;
  }
  const shown = flow;
  if (!flow.groups.has(place.group ?? "")) place.group = "";
  const crumbs = flow.ancestry(place.group).map((group) => html("a", { href: link({ group }) }, shown.title(group)));
  refill(byId("crumbs"), ...(flow.groups.size ? crumbs : []));
  document.title = `${flow.name} · Millrace`;
  canvas.show(flow, place.group ?? "");
  canvas.select(place.node ?? place.connection);
  canvas.mark("traced", new Set());
  panel = panelFor(flow, place);
  byId("panel").replaceChildren(panel.element);
  byId("panel").scrollTop = 0;
  update();
}

function update() {
  if (flow) refill(byId("totals"), ...totals(flow));
  canvas.update();
  panel?.update?.();
}

async function listFlows() {
  const { result: names } = await ask("flows");
  refill(chooser, ...names.map((name) => html("option", {}, name)));
  chooser.disabled = names.length < 2;
  if (names.length === 0) throw new Error("There are no flows.");
  if (!here().flow) history.replaceState(null, "", link({ flow: names[0] }));
}

/** Fetches the figures, and returns any warning. */
async function refresh() {
  if (!flow) await listFlows();
  const key = (chooser.value = here().flow ?? "");
  const { result: status, warning } = await ask("status", { flow: key });
  if (flow?.key === key && flow.continues(status)) {
    flow.record(status);
    update();
  } else {
    flow = new Flow(key, (await ask("outline", { flow: key })).result, status);
    show();
  }
  return warning;
}

async function poll() {
  if (!document.hidden) {
    let stale = false;
    const notice = await refresh().catch((error) => ((stale = true), reason(error)));
    Object.assign(byId("notice"), { textContent: notice ?? "", hidden: !notice });
    document.body.classList.toggle("stale", stale);
  }
  setTimeout(poll, POLL);
}

/** Closes the panel, or else leaves the group, as in NiFi. */
function leave() {
  const { flow: _, group, ...open } = here();
  go(Object.keys(open).length ? {} : { group: flow?.groups.get(group ?? "")?.parent ?? "" });
}

/** @type {Record<string, (() => void) | undefined>} */
const keys = {
  "+": () => canvas.viewport.zoom(ZOOM_STEP),
  "-": () => canvas.viewport.zoom(1 / ZOOM_STEP),
  f: () => canvas.fit(),
  "/": () => search.select(),
  Escape: leave,
};

addEventListener("keydown", (event) => {
  const action = keys[event.key === "=" ? "+" : event.key];
  if (action && event.target !== search && event.target !== chooser && !event.ctrlKey && !event.metaKey && !event.altKey) {
    event.preventDefault();
    action();
  }
});
for (const [id, key] of [["zoom-in", "+"], ["zoom-out", "-"], ["fit", "f"]]) byId(id).addEventListener("click", () => keys[key]?.());
search.addEventListener("keydown", (event) => event.key === "Enter" && go({ search: search.value.trim() }));
chooser.addEventListener("change", () => go({ flow: chooser.value, group: "" }));
addEventListener("hashchange", show);
takeToken();
poll();
