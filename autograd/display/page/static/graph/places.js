// Places: the whole graph, and each entry into a scope. A place is a view with nodes put into it.

import { byBirth, data, isLiteral, nodes, unpacked } from "../core/data.js";

export const WHOLE = -1;
/** A weight's is the entry that first uses it, although it is not made there. */
export const entryOf = unpacked(data.entryOf);
const weights = new Set(unpacked(data.weights));
const [titles, parents, viewOf] = [data.entries.title, data.entries.parent, data.entries.view].map(unpacked);
export const entryCount = titles.length;

/** @param {number} entry */
export const titleOf = (entry) => data.scopeTitles[titles[entry]];
/** @param {number} entry */
export const opens = (entry) => viewOf[entry] > 0;

/** The entries around this one, outermost first, and itself. @param {number} entry */
export function chainOf(entry) {
  const chain = [];
  for (; entry >= 0; entry = parents[entry]) chain.unshift(entry);
  return chain;
}

/** As in graph.py. @param {string[]} path */
export const dotted = (path) => path.filter((name, n) => !path[n + 1]?.startsWith(`${name}[`)).join(".");
/** @param {number} entry */
export const pathOf = (entry) => dotted(chainOf(entry).map(titleOf));

/** @type {number[][]} */
export const nodesIn = titles.map(() => []);
entryOf.forEach((entry, node) => {
  for (; entry >= 0 && !weights.has(node); entry = parents[entry]) nodesIn[entry].push(node);
});

/** Inside the open scope, `n.layers[0].neurons[1].w[2]` is just `w[2]`. @type {string[]} */
let prefixes = [];

/** @param {number} entry */
export function shortenNamesIn(entry) {
  prefixes = prefixesOf(entry);
}

/** @param {number} entry */
const prefixesOf = (entry) => chainOf(entry).map((_, n, chain) => `${chain.slice(n).map(titleOf).join(".")}.`);

/** @param {number} node */
function shortName(node, known = prefixes) {
  const name = nodes.name[node];
  return name.slice(known.find((prefix) => name.startsWith(prefix))?.length ?? 0);
}

const symbols = new Map(Object.entries(data.symbols));
/** `θ` for `theta`. @param {string} name */
export const symbolFor = (name) => symbols.get(name) ?? name;

/** A node's name as it is typeset. `typeset` in lettering.py gives the same. @param {number} node */
export function shownName(node, known = prefixes) {
  const name = shortName(node, known);
  if (name !== nodes.name[node]) return name;
  if (nodes.madeUp[node] && /^v\d+$/.test(name)) return name.replace(/\d/g, (digit) => "₀₁₂₃₄₅₆₇₈₉"[Number(digit)]);
  if (symbols.has(name)) return symbolFor(name);
  return name.replace(/^\((.+)\)(?=#\d+$)|^(.+)(?=#\d+$)/, (_, inner, bare) =>
    inner ? `(${symbolFor(inner)})` : symbolFor(bare),
  );
}

/** The same, whichever scope is open. @param {number} node */
export const wholeName = (node) => shownName(node, []);

export class Place {
  /** @param {number} entry */
  constructor(entry) {
    this.entry = entry;
    this.view = data.views[entry === WHOLE ? 0 : viewOf[entry]];
    // The view counts the nodes as geometry.py does: those inside, then what they use.
    const inside = entry === WHOLE ? [...nodes.name.keys()] : nodesIn[entry];
    const used = entry === WHOLE ? [] : inside.flatMap((node) => nodes.operands[node]);
    const all = new Set([...inside, ...used.filter((operand) => !isLiteral(operand))]);
    const items = unpacked(this.view.itemOf);
    /** @type {Map<number, number>} */
    this.itemOf = new Map([...all].map((node, n) => [node, items[n]]));
    /** What each card can show, in the order of creation: nodes, or entries. @type {number[][]} */
    this.instances = this.view.items.map(() => []);
    const seen = new Set();
    for (const node of [...all].sort((a, b) => Number(weights.has(a)) - Number(weights.has(b)) || byBirth(a, b))) {
      const [item, instance] = [this.itemOf.get(node) ?? 0, this.instanceOf(node)];
      const isScope = this.view.items[item].depth > 0;
      if (isScope && (seen.has(instance) || (weights.has(node) && this.instances[item].length))) continue;
      if (isScope) seen.add(instance);
      this.instances[item].push(instance);
    }
  }

  /** The node itself, or its entry if its card stands for scopes. @param {number} node */
  instanceOf(node) {
    const { depth } = this.view.items[this.itemOf.get(node) ?? 0];
    return depth ? chainOf(entryOf[node])[depth - 1] : node;
  }
}

/** @type {Map<number, Place>} */
const outerPlaces = new Map();

/** @param {number} entry */
export function placeAt(entry) {
  const place = outerPlaces.get(entry) ?? new Place(entry);
  if (entry === WHOLE) outerPlaces.set(entry, place);
  return place;
}

/** What one would open, one after another from the whole graph, to come to this node. @param {number} node */
export function wayTo(node) {
  const way = [WHOLE];
  for (;;) {
    const place = placeAt(way[way.length - 1]);
    const next = place.view.items[place.itemOf.get(node) ?? 0].depth ? place.instanceOf(node) : undefined;
    if (next === undefined || !opens(next)) return way;
    way.push(next);
  }
}

/** Where closing an entry leads. @param {number} entry */
export function outsideOf(entry) {
  const depth = chainOf(entry).length;
  return wayTo(nodesIn[entry][0]).findLast((each) => chainOf(each).length < depth) ?? WHOLE;
}

/** The entries that differ from this one only in their numbers, such as step0 to step199. @param {number} entry */
export function likesOf(entry) {
  /** @param {number} each */
  const likeness = (each) => pathOf(each).replace(/\d+/g, "0");
  const wanted = likeness(entry);
  const known = new Map();
  const alike = [...titles.keys()].filter((each) => {
    const key = `${titles[each]} ${titles[parents[each]]} ${titles[parents[parents[each]]]}`;
    if (!known.has(key)) known.set(key, likeness(each) === wanted);
    return known.get(key) && opens(each);
  });
  return alike.sort((a, b) => byBirth(nodesIn[a].at(-1) ?? 0, nodesIn[b].at(-1) ?? 0));
}
