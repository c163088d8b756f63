// Routing between boxes that are already placed: an edge bends once, at its
// label, which goes wherever it hides least.

const MARGIN = 8;

/** @param {Rect} a @param {Rect} b */
function overlap(a, b) {
  const across = (a.width + b.width) / 2 + MARGIN - Math.abs(a.x - b.x);
  const down = (a.height + b.height) / 2 + MARGIN - Math.abs(a.y - b.y);
  return across > 0 && down > 0 ? Math.min(across, a.width) * Math.min(down, a.height) : 0;
}

/** Whether the line from a to b passes through a rectangle. @param {Point} a @param {Point} b @param {Rect} r */
function crosses(a, b, r) {
  const [dx, dy, x, y] = [(b.x - a.x) / 2, (b.y - a.y) / 2, (a.x + b.x) / 2 - r.x, (a.y + b.y) / 2 - r.y];
  const [w, h] = [r.width / 2, r.height / 2];
  return Math.abs(x) < w + Math.abs(dx) && Math.abs(y) < h + Math.abs(dy) && Math.abs(dx * y - dy * x) < w * Math.abs(dy) + h * Math.abs(dx);
}

/** Where a line from a box's centre leaves it. @param {Rect} box @param {Point} towards */
function rim(box, towards) {
  const [dx, dy] = [towards.x - box.x, towards.y - box.y];
  const share = Math.min(box.width / 2 / Math.abs(dx), box.height / 2 / Math.abs(dy), 1);
  return `${box.x + dx * share} ${box.y + dy * share}`;
}

/** Moves the label to the cheapest spot. @param {Edge} edge @param {Rect[]} taken @param {(Point & {cost: number})[]} spots */
function settle({ from, to, label }, taken, spots) {
  let least = Infinity;
  for (const { x, y, cost } of spots.sort((a, b) => a.cost - b.cost)) {
    if (cost >= least) break;
    const there = { ...label, x, y };
    let total = cost;
    for (const rect of taken) {
      const hides = rect !== from && rect !== to && (crosses(from, there, rect) || crosses(there, to, rect));
      total += overlap(there, rect) + (hides ? 700 : 0);
    }
    if (total < least) [least, label.x, label.y] = [total, x, y];
  }
}

/** @param {Edge} edge @param {Rect[]} taken */
export function route(edge, taken) {
  const { from, to, label } = edge;
  const [dx, dy] = [to.x - from.x, to.y - from.y];
  const length = Math.hypot(dx, dy) || 1;
  const spots = [0.5, 0.42, 0.58, 0.33, 0.67, 0.22, 0.78].flatMap((along) =>
    [0, 30, -30, 60, -60, 100, -100, 150, -150, 200, -200, 270, -270].map((aside) => ({
      x: from.x + dx * along - (dy / length) * aside,
      y: from.y + dy * along + (dx / length) * aside,
      cost: 5 * Math.abs(aside) + 400 * Math.abs(along - 0.5),
    })),
  );
  settle(edge, taken, spots);
  edge.path = `M${rim(from, label)}L${label.x} ${label.y}L${rim(to, label)}`;
}

/** @param {Edge} edge @param {Rect[]} taken */
export function routeLoop(edge, taken) {
  const { from: box, label } = edge;
  const reach = (box.width + label.width) / 2 + 30;
  const spots = [1, -1].flatMap((side) =>
    [0, 56, -56, 112, -112].map((aside) => ({ x: box.x + side * reach, y: box.y + aside, cost: 5 * Math.abs(aside) - side })),
  );
  settle(edge, taken, spots);
  const [x, gap] = [box.x + (Math.sign(label.x - box.x) * box.width) / 2, box.height * 0.38];
  edge.path = `M${x} ${box.y - gap}Q${label.x} ${box.y - gap} ${label.x} ${label.y}Q${label.x} ${box.y + gap} ${x} ${box.y + gap}`;
}
