/** Rates are averaged over this many milliseconds, or over as long as the page has been watching. */
const WINDOW = 60_000;

/** @type {Volume} */
export const NOTHING = { flowFiles: 0, bytes: 0 };

/** @param {Volume[]} volumes */
export const sum = (volumes) =>
  volumes.reduce((a, b) => ({ flowFiles: a.flowFiles + b.flowFiles, bytes: a.bytes + b.bytes }), NOTHING);

/** @template {Named} T @param {T[] | undefined} items */
const index = (items) => new Map(items?.map((item) => [item.id, item]));

/** A flow's shape, and its recent figures. The flow itself is the group "". */
export class Flow {
  /** @param {string} key what the API knows it by @param {Plan} plan @param {Status} status */
  constructor(key, plan, status) {
    this.key = key;
    this.name = plan.name;
    this.nodes = index(plan.nodes);
    this.groups = index(plan.groups);
    this.connections = index(plan.connections);
    this.services = index(plan.services);
    this.status = status;
    this.history = [status];
  }

  /**
   * Whether a status is from the same processes. If not, counters have started again and the shape may differ.
   * @param {Status} status
   */
  continues(status) {
    return status.started === this.status.started && String(status.workers) === String(this.status.workers);
  }

  /** @param {Status} status */
  record(status) {
    this.status = status;
    this.history.push(status);
    while (this.history.length > 2 && Date.parse(status.time) - Date.parse(this.history[0].time) > WINDOW) this.history.shift();
  }

  /** How much a counter grows in a second. @param {(status: Status) => number | undefined} counter */
  rate(counter) {
    const [first] = this.history;
    const seconds = (Date.parse(this.status.time) - Date.parse(first.time)) / 1000;
    return seconds > 0 ? Math.max((counter(this.status) ?? 0) - (counter(first) ?? 0), 0) / seconds : 0;
  }

  /** The groups from the flow itself down to this one. @param {string} group @returns {string[]} */
  ancestry(group = "") {
    return group ? [...this.ancestry(this.groups.get(group)?.parent), group] : [""];
  }

  /** The nodes in a group, at any depth. @param {string} group */
  within(group) {
    return [...this.nodes.values()].filter((node) => this.ancestry(node.group).includes(group));
  }

  /** A node's or a group's name, without its path. @param {string} id */
  title(id) {
    const item = this.nodes.get(id) ?? this.groups.get(id) ?? this.services.get(id);
    const parent = this.groups.get(this.nodes.get(id)?.group ?? this.groups.get(id)?.parent ?? "");
    // The compiler ends a name that repeats with the start of its id. On a canvas, its place tells it apart.
    const name = item?.name.replace(` (${id.slice(0, 8)})`, "") ?? this.name;
    return parent && name.startsWith(`${parent.name}/`) ? name.slice(parent.name.length + 1) : name;
  }

  /** The group on whose canvas a connection is drawn. @param {PlanConnection} connection */
  groupOf(connection) {
    const [from, to] = [this.nodes.get(connection.from), this.nodes.get(connection.to)];
    const [above, below] = [this.ancestry(from?.group), this.ancestry(to?.group)];
    const shared = above.filter((group) => below.includes(group));
    // A group may feed itself, which is drawn from outside.
    const loops = from?.kind === "outputPort" && to?.kind === "inputPort" && from.group === to.group;
    return shared.at(loops ? -2 : -1) ?? "";
  }

  /** Where a node, a service or a connection is to be seen. @param {string} id @returns {Place} */
  placeOf(id) {
    const connection = this.connections.get(id);
    if (connection) return { group: this.groupOf(connection), connection: id };
    if (this.groups.has(id)) return { group: id };
    return this.status.connections[id] ? { connection: id } : { group: this.nodes.get(id)?.group ?? "", node: id };
  }
}
