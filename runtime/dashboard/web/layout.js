// Lays out an acyclic graph from top to bottom, after Sugiyama. Nodes stand in
// the even rows. An edge has a box of its own in each row that it crosses, the
// last of which holds its label, so nothing can overlap.

import { sum } from "./format.js";

const margin = 20;
const boxGap = 16;
const rowGap = 21;
const sweeps = 24;

// layOut takes nodes {name, width, height} and edges {from, to, width, height},
// sized for their labels. It returns boxes {x, y, width, height}, x being the
// middle: one for each node, and for each edge a chain from node to node.
export function layOut(nodes, edges) {
  const ranks = rank(nodes, edges);
  const rows = [];
  const place = (row, { width, height }) => {
    const box = { row, width, height, x: 0, above: [], below: [] };
    (rows[row] ??= []).push(box);
    return box;
  };
  const boxes = new Map(nodes.map((node) => [node.name, place(2 * ranks.get(node.name), node)]));
  const chains = edges.map((edge) => {
    const chain = [boxes.get(edge.from)];
    const end = boxes.get(edge.to);
    for (let row = chain[0].row + 1; row < end.row; row++) {
      chain.push(place(row, row === end.row - 1 ? edge : { width: 2, height: 0 }));
    }
    chain.push(end);
    for (let i = 1; i < chain.length; i++) {
      chain[i - 1].below.push(chain[i]);
      chain[i].above.push(chain[i - 1]);
    }
    return chain;
  });
  const ordered = order(rows);
  spread(ordered);
  for (const chain of chains) straighten(chain, ordered);
  return { boxes, chains, width: frame(ordered.flat()), height: stack(ordered) };
}

// rank puts each node below its senders, and each source just above its first receiver.
function rank(nodes, edges) {
  const ranks = new Map();
  const depth = (name) => {
    if (!ranks.has(name)) ranks.set(name, Math.max(0, ...edges.filter((e) => e.to === name).map((e) => depth(e.from) + 1)));
    return ranks.get(name);
  };
  for (const { name } of nodes.filter((node) => depth(node.name) === 0)) {
    const receivers = edges.filter((e) => e.from === name).map((e) => depth(e.to));
    if (receivers.length > 0) ranks.set(name, Math.min(...receivers) - 1);
  }
  return ranks;
}

const mean = (boxes, key, otherwise) => (boxes.length > 0 ? sum(boxes, (box) => box[key]) / boxes.length : otherwise);
const number = (row) => row.forEach((box, i) => (box.index = i));

// crossings counts those between the edges of two boxes of a row, with left before right.
function crossings(left, right, side) {
  return sum(left[side], (a) => sum(right[side], (b) => Number(a.index > b.index)));
}

// order sorts each row by its neighbours, down and up, and keeps the best attempt.
function order(rows) {
  rows.forEach(number);
  let best;
  let fewest = Infinity;
  for (let sweep = 0; sweep < sweeps && fewest > 0; sweep++) {
    const down = sweep % 2 === 0;
    for (const row of down ? rows : [...rows].reverse()) {
      for (const box of row) box.pull = mean(down ? box.above : box.below, "index", box.index);
      // Turning ties round now and then gets out of a local minimum.
      if (sweep % 4 >= 2) row.reverse();
      number(row.sort((a, b) => a.pull - b.pull));
    }
    rows.forEach(swapNeighbours);
    const total = sum(rows, (row) => sum(row, (a) => sum(row.slice(a.index + 1), (b) => crossings(a, b, "below"))));
    if (total < fewest) [best, fewest] = [rows.map((row) => [...row]), total];
  }
  return best;
}

function swapNeighbours(row) {
  const cost = (a, b) => crossings(a, b, "above") + crossings(a, b, "below");
  for (let i = 1; i < row.length; i++) {
    if (cost(row[i], row[i - 1]) < cost(row[i - 1], row[i])) [row[i - 1], row[i]] = [row[i], row[i - 1]];
  }
  number(row);
}

// spread pulls each box towards its neighbours.
function spread(rows) {
  for (let sweep = 0; sweep < 2 * sweeps; sweep++) {
    for (const row of sweep % 2 === 0 ? rows : [...rows].reverse()) {
      pack(row, row.map((box) => mean([...box.above, ...box.below], "x", box.x)));
    }
  }
}

// straighten puts a long edge on as few upright lines as its neighbours allow.
function straighten(chain, rows) {
  const runs = [];
  for (const box of chain.slice(1, -1)) {
    const index = rows[box.row].indexOf(box);
    const [left, right] = [rows[box.row][index - 1], rows[box.row][index + 1]];
    const low = left ? left.x + (left.width + box.width) / 2 + boxGap : -Infinity;
    const high = right ? right.x - (right.width + box.width) / 2 - boxGap : Infinity;
    const run = runs.at(-1);
    if (run && low <= run.high && run.low <= high) {
      Object.assign(run, { low: Math.max(low, run.low), high: Math.min(high, run.high) }).boxes.push(box);
    } else {
      runs.push({ low, high, boxes: [box] });
    }
  }
  for (const { low, high, boxes } of runs) {
    const x = Math.min(Math.max(mean(boxes, "x"), low), high);
    for (const box of boxes) box.x = x;
  }
}

// frame moves the boxes up to the left margin, and returns the width of the whole.
function frame(all) {
  const left = Math.min(...all.map((box) => box.x - box.width / 2));
  for (const box of all) box.x = Math.round(box.x - left + margin);
  return Math.max(...all.map((box) => box.x + box.width / 2)) + margin;
}

// pack puts a row as near to the wanted places as the gaps allow: boxes that
// would overlap move as one run.
function pack(row, wanted) {
  const runs = [];
  let offset = 0;
  row.forEach((box, i) => {
    box.offset = offset + box.width / 2;
    box.shift = wanted[i] - box.offset;
    offset += box.width + boxGap;
    let run = [box];
    while (runs.length > 0 && mean(runs.at(-1), "shift") > mean(run, "shift")) run = [...runs.pop(), ...run];
    runs.push(run);
  });
  for (const run of runs) {
    const shift = mean(run, "shift");
    for (const box of run) box.x = box.offset + shift;
  }
}

// stack gives each row its place, with more room where edges go far sideways,
// and returns the height of the whole.
function stack(rows) {
  let y = margin - rowGap;
  for (const row of rows) {
    const reach = Math.max(0, ...row.flatMap((box) => box.above.map((other) => Math.abs(other.x - box.x))));
    const height = Math.max(...row.map((box) => box.height));
    y += rowGap + Math.round(Math.min(reach / 14, rowGap));
    for (const box of row) Object.assign(box, { y, height });
    y += height;
  }
  return y + margin;
}
