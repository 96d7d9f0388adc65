// Shortest routes through the graph that the page carries.

import { view } from "data";

// Each edge arrives once, and is listed here under both of its nodes.
function adjacency({ degrees, targets, lengths }) {
  const starts = new Int32Array(degrees.length + 1);
  degrees.forEach((degree, node) => (starts[node + 1] = degree));
  for (let edge = 0; edge < targets.length; edge++) starts[targets[edge] + 1]++;
  for (let node = 0; node < degrees.length; node++) starts[node + 1] += starts[node];
  const [others, costs, free] = [new Int32Array(2 * targets.length), new Float32Array(2 * targets.length), starts.slice()];
  for (let node = 0, edge = 0; node < degrees.length; node++) {
    for (const last = edge + degrees[node]; edge < last; edge++) {
      others[free[node]] = targets[edge];
      others[free[targets[edge]]] = node;
      costs[free[node]++] = costs[free[targets[edge]]++] = lengths[edge];
    }
  }
  return { starts, others, costs };
}

// A binary heap of nodes, ordered by `distance`.
class Queue {
  size = 0;

  constructor(distance) {
    Object.assign(this, { distance, heap: new Int32Array(distance.length), place: new Int32Array(distance.length).fill(-1) });
  }

  put(node, at) {
    this.heap[at] = node;
    this.place[node] = at;
  }

  // Adds a node, or moves it up after its distance fell.
  offer(node) {
    const { heap, distance } = this;
    let at = this.place[node] < 0 ? this.size++ : this.place[node];
    for (; at > 0 && distance[heap[(at - 1) >> 1]] > distance[node]; at = (at - 1) >> 1) this.put(heap[(at - 1) >> 1], at);
    this.put(node, at);
  }

  take() {
    const { heap, distance } = this;
    const [first, last] = [heap[0], heap[--this.size]];
    let at = 0;
    for (let child = 1; child < this.size; at = child, child = 2 * at + 1) {
      if (child + 1 < this.size && distance[heap[child + 1]] < distance[heap[child]]) child++;
      if (distance[heap[child]] >= distance[last]) break;
      this.put(heap[child], at);
    }
    this.put(last, at);
    return first;
  }
}

const { nodes, unit } = view.graph;
const { starts, others, costs } = adjacency(view.graph);
const dotOfNode = new Int32Array(starts.length - 1); // equal rows share a node, and the first stands for them
for (let dot = nodes.length - 1; dot >= 0; dot--) dotOfNode[nodes[dot]] = dot;

// Dijkstra's algorithm. Gives the dots passed, both ends included, and the sum of the edges' costs.
export function route(from, to) {
  const [source, target] = [nodes[from], nodes[to]];
  const distance = new Float64Array(dotOfNode.length).fill(Infinity);
  const [parent, queue] = [new Int32Array(distance.length), new Queue(distance)];
  distance[source] = 0;
  for (let node = source; node !== target; node = queue.take()) {
    for (let edge = starts[node]; edge < starts[node + 1]; edge++) {
      const other = others[edge];
      if (distance[node] + costs[edge] >= distance[other]) continue;
      distance[other] = distance[node] + costs[edge];
      parent[other] = node;
      queue.offer(other);
    }
  }
  const between = [];
  for (let node = target; node !== source; node = parent[node]) between.push(dotOfNode[node]);
  return { dots: [from, ...between.slice(1).reverse(), to], cost: unit * distance[target] };
}
