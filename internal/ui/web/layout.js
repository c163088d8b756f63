// A layered layout, from the top down. Boxes take the even rows. An edge has a
// slot in each row that it crosses, and the first of those holds its label.

const ROW_GAP = 26;
const COLUMN_GAP = 36;
/** A loop's label goes to the right of its box. */
const LOOP_ROOM = 220;
const SWEEPS = 12;

/** @typedef {{rect: Rect, room: number, above: Slot[], below: Slot[]}} Slot */

/** Places boxes, and routes the edges but for loops. @param {Box[]} boxes @param {Edge[]} edges @param {Point} corner */
export function layOut(boxes, edges, corner) {
  const looped = new Set(edges.filter((edge) => edge.from === edge.to).map((edge) => edge.from));
  const links = edges.filter((edge) => edge.from !== edge.to);
  const ranks = rank(boxes, links);
  /** @type {Slot[][]} */
  const rows = [];
  /** @param {Rect} rect @param {number} row @returns {Slot} */
  const seat = (rect, row, extra = 0) => {
    const slot = { rect, room: rect.width + extra, above: [], below: [] };
    (rows[row] ??= []).push(slot);
    return slot;
  };
  const slots = new Map(boxes.map((box) => [box, seat(box, 2 * (ranks.get(box) ?? 0), looped.has(box) ? LOOP_ROOM : 0)]));

  const chains = links.map((edge) => {
    const [start, end] = [edge.from, edge.to].map((box) => 2 * (ranks.get(box) ?? 0));
    const step = Math.sign(end - start);
    const chain = [/** @type {Slot} */ (slots.get(edge.from)), seat(edge.label, start + step)];
    for (let row = start + 2 * step; row !== end; row += step) chain.push(seat({ x: 0, y: 0, width: 0, height: 0 }, row));
    chain.push(/** @type {Slot} */ (slots.get(edge.to)));
    const downward = step > 0 ? chain : chain.toReversed();
    downward.slice(1).forEach((slot, i) => {
      slot.above.push(downward[i]);
      downward[i].below.push(slot);
    });
    return { edge, step, rects: chain.map((slot) => slot.rect) };
  });

  spread(rows);
  const left = rows.flat().reduce((least, slot) => Math.min(least, slot.rect.x - slot.rect.width / 2), Infinity);
  let top = corner.y;
  for (const row of rows) {
    const height = Math.max(...row.map((slot) => slot.rect.height));
    for (const { rect } of row) Object.assign(rect, { x: rect.x - left + corner.x, y: top + height / 2, height: rect.height || height });
    top += height + ROW_GAP;
  }
  for (const { edge, step, rects } of chains) edge.path = curve(rects, step);
}

/** Numbers the boxes so that edges lead down, except those that close a cycle. @param {Box[]} boxes @param {Edge[]} links */
function rank(boxes, links) {
  const next = new Map(boxes.map((box) => [box, /** @type {Box[]} */ ([])]));
  for (const { from, to } of links) next.get(from)?.push(to);
  const fed = new Set(links.map((edge) => edge.to));
  /** @type {Box[]} */
  const order = [];
  const seen = new Set();
  /** @param {Box} box */
  const visit = (box) => {
    if (seen.has(box)) return;
    seen.add(box);
    next.get(box)?.forEach(visit);
    order.push(box);
  };
  [...boxes.filter((box) => !fed.has(box)), ...boxes].forEach(visit);

  const ranks = new Map(boxes.map((box) => [box, 0]));
  const done = new Set();
  for (const box of order.reverse()) {
    done.add(box);
    for (const to of next.get(box) ?? []) {
      if (!done.has(to)) ranks.set(to, Math.max(ranks.get(to) ?? 0, (ranks.get(box) ?? 0) + 1));
    }
  }
  return ranks;
}

/** A neighbour pulls less the more edges it has on that side, since they cannot all be straight. @param {Slot} other @param {Slot[]} side */
const pull = (other, side) => ({ x: other.rect.x, weight: side.length ** -2 });

/** Moves each slot towards its neighbours in the row before, sweeping down and up. @param {Slot[][]} rows */
function spread(rows) {
  for (const row of rows) pack(row.map((slot) => ({ slot, wish: 0 })));
  for (let sweep = 0; sweep < 2 * SWEEPS; sweep++) {
    const down = sweep % 2 === 0;
    for (const row of down ? rows : rows.toReversed()) {
      const wishes = row.map((slot) => {
        // The later sweeps look both ways, which settles the order and straightens the edges.
        const pulls = [
          ...(down || sweep > SWEEPS ? slot.above.map((other) => pull(other, other.below)) : []),
          ...(!down || sweep > SWEEPS ? slot.below.map((other) => pull(other, other.above)) : []),
        ];
        const weight = pulls.reduce((total, p) => total + p.weight, 0);
        return { slot, wish: weight ? pulls.reduce((total, p) => total + p.x * p.weight, 0) / weight : slot.rect.x };
      });
      pack(wishes.sort((a, b) => a.wish - b.wish || a.slot.rect.x - b.slot.rect.x));
    }
  }
}

/** Puts a row's slots, in order, as near to their wishes as they fit. @param {{slot: Slot, wish: number}[]} wishes */
function pack(wishes) {
  /** Runs of slots that touch. Each slot's offset is where it would be in a row with no gaps. */
  const runs = /** @type {{total: number, members: {slot: Slot, offset: number}[]}[]} */ ([]);
  let used = 0;
  for (const { slot, wish } of wishes) {
    const offset = used + slot.rect.width / 2;
    used += slot.room + COLUMN_GAP;
    let run = { total: wish - offset, members: [{ slot, offset }] };
    for (let last; (last = runs.at(-1)) && last.total / last.members.length > run.total / run.members.length; runs.pop()) {
      run = { total: last.total + run.total, members: last.members.concat(run.members) };
    }
    runs.push(run);
  }
  for (const { total, members } of runs) {
    for (const { slot, offset } of members) slot.rect.x = total / members.length + offset;
  }
}

/** A path through rects, straight within each and bending between them. @param {Rect[]} rects @param {number} step */
function curve(rects, step) {
  /** An edge meets a box as nearly above or below its next slot as it can. @param {Rect} box @param {Rect} towards */
  const meet = (box, towards) => box.x + Math.max(Math.min(towards.x - box.x, box.width / 2 - 22), 22 - box.width / 2);
  const last = rects.length - 1;
  let [x, y] = [meet(rects[0], rects[1]), rects[0].y + (step * rects[0].height) / 2];
  let path = `M${x} ${y}`;
  for (let i = 1; i <= last; i++) {
    const rect = rects[i];
    const [toX, toY] = [i === last ? meet(rect, rects[i - 1]) : rect.x, rect.y - step * (rect.height / 2 + (i === last ? 8 : 0))];
    path += `C${x} ${(y + toY) / 2} ${toX} ${(y + toY) / 2} ${toX} ${toY}`;
    [x, y] = [toX, toY + step * (i === last ? 8 : rect.height)];
    path += `V${y}`;
  }
  return path;
}
