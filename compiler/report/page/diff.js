// Compares two texts of the IR by what their lines compute. Values are numbered afresh in each text, so lines are
// paired by their shape without the numbers, and a pair differs only if an operand now comes from elsewhere.

const LARGEST_TABLE = 2 ** 21;

function mix(hash, number) {
  const product = Math.imul(hash ^ number, 0x2c1b3c6d) + 0x297a2d39;
  return (product ^ (product >>> 15)) >> 1;
}

// For each line its operands, and three keys: for its shape, for those of two levels of operands too, and for all.
function analyse(texts, intern) {
  const definitions = new Map();
  return texts.map((text, index) => {
    const line = { text, index, values: [], operands: [] };
    const resultsEnd = text.match(/^\s*(?:%\d+,? )+=/)?.[0].length ?? 0;
    const outline = text.replace(/%\d+/g, (name, at) => {
      const defines = at < resultsEnd || text[at + name.length] === ":";
      if (defines) definitions.set(name, { line, name, slot: line.values.length });
      else if (definitions.has(name)) line.operands.push(definitions.get(name));
      line.values.push(definitions.get(name));
      return "%";
    });
    line.shape = intern(outline.replace(/ {2}\/\/ kernel \d+/, "").trim());
    const keyOf = (key) => line.operands.reduce((hash, x) => mix(mix(hash, x.line[key]), x.slot), mix(1, line.shape));
    line.shallow = keyOf("shape");
    line.near = keyOf("shallow");
    line.whole = keyOf("whole");
    return line;
  });
}

function pair(a, b) {
  [a.partner, b.partner] = [b, a];
}

// The best of all pairings that keep the order, in quadratic time.
function pairExactly(old, fresh) {
  const width = fresh.length + 1, best = new Uint32Array((old.length + 1) * width);
  const gain = (a, b) => (a.shape === b.shape ? 2 + (a.near === b.near) + (a.whole === b.whole) : 0);
  for (let i = old.length - 1; i >= 0; i--)
    for (let j = fresh.length - 1, at = i * width + j; j >= 0; j--, at--)
      best[at] = Math.max(best[at + 1], best[at + width], best[at + width + 1] + gain(old[i], fresh[j]));
  for (let i = 0, j = 0; i < old.length && j < fresh.length; ) {
    const at = i * width + j, worth = gain(old[i], fresh[j]);
    if (worth && best[at] === best[at + width + 1] + worth) pair(old[i++], fresh[j++]);
    else if (best[at] === best[at + width]) i++;
    else j++;
  }
}

// The longest run, in order on both sides, of the positions of keys that occur once on each.
function anchors(old, fresh, key) {
  const [inOld, inFresh] = [old, fresh].map((lines) =>
    lines.reduce((places, line, i) => places.set(line[key], places.has(line[key]) ? -1 : i), new Map()));
  const ends = [];
  for (const [name, i] of inOld) {
    const j = inFresh.get(name) ?? -1;
    if (i < 0 || j < 0) continue;
    let low = 0;
    for (let high = ends.length; low < high; ) {
      const middle = (low + high) >> 1;
      if (ends[middle].j < j) low = middle + 1;
      else high = middle;
    }
    ends[low] = { i, j, before: ends[low - 1] };
  }
  const run = [];
  for (let anchor = ends.at(-1); anchor; anchor = anchor.before) run.push(anchor);
  return run.reverse();
}

// Long texts are cut at anchors, and where there are none in the middle, until the pieces can be paired exactly.
function pairLines(old, fresh) {
  if (old.length === fresh.length && old.every((line, i) => line.whole === fresh[i].whole))
    return old.forEach((line, i) => pair(line, fresh[i]));
  if (old.length * fresh.length <= LARGEST_TABLE) return pairExactly(old, fresh);
  const cuts = ["whole", "near", "shape"].map((key) => anchors(old, fresh, key)).sort((a, b) => b.length - a.length)[0];
  if (!cuts.length) {
    pairLines(old.slice(0, old.length >> 1), fresh.slice(0, fresh.length >> 1));
    return pairLines(old.slice(old.length >> 1), fresh.slice(fresh.length >> 1));
  }
  let last = { i: -1, j: -1 };
  for (const cut of [...cuts, { i: old.length, j: fresh.length }]) {
    pairLines(old.slice(last.i + 1, cut.i), fresh.slice(last.j + 1, cut.j));
    if (cut.i < old.length) pair(old[cut.i], fresh[cut.j]);
    last = cut;
  }
}

// Where both operands come from changed lines, those show the change.
function keepsOperands(a, b) {
  return a.operands.every((x, i) => {
    const y = b.operands[i];
    if (!y || !(x.line.partner || y.line.partner)) return true;
    return x.slot === y.slot && (x.line.partner === y.line || x.line.whole === y.line.whole);
  });
}

// An old line in the new text's numbers. A value that is gone has a prime.
function renumbered(line) {
  let slot = 0;
  return line.text.replace(/%\d+/g, (name) => {
    const value = line.values[slot++];
    return value?.line.partner?.values[value.slot]?.name ?? `${name}′`;
  });
}

// Lines with a `change` of "removed", "added" or none, and but for the removed their `number` in the new text.
function difference(before, after) {
  const keys = new Map();
  const intern = (text) => keys.get(text) ?? keys.set(text, keys.size).size - 1;
  const [old, fresh] = [analyse(before, intern), analyse(after, intern)];
  pairLines(old, fresh);
  const lines = [];
  let i = 0, j = 0;
  for (const kept of [...old.filter((a) => a.partner && keepsOperands(a, a.partner)), undefined]) {
    for (; i < (kept?.index ?? old.length); i++) lines.push({ change: "removed", text: renumbered(old[i]) });
    for (; j < (kept?.partner.index ?? fresh.length); j++)
      lines.push({ change: "added", text: after[j], number: j + 1 });
    if (kept) lines.push({ text: after[j], number: j + 1 });
    i++, j++;
  }
  return lines;
}
