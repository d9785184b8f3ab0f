// What page.c wrote, and the state of the page, which lives in the address so that every view has a link.

const page = JSON.parse(document.getElementById("data").textContent);

function cached(compute) {
  const results = new Map();
  return (key) => (results.has(key) ? results : results.set(key, compute(key))).get(key);
}

const linesOfText = cached(async (number) => {
  const packed = atob(document.getElementById(`text${number}`).textContent);
  const stream = new Blob([Uint8Array.from(packed, (byte) => byte.charCodeAt(0))]).stream();
  const text = await new Response(stream.pipeThrough(new DecompressionStream("deflate"))).text();
  return text.replace(/\n$/, "").split("\n");
});

const state = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

// The address of the present state with some changes, of which `undefined` removes a key.
function address(changes) {
  return "#" + new URLSearchParams(Object.entries({ ...state(), ...changes }).filter(([, x]) => x !== undefined));
}

const go = (changes) => (location.hash = address(changes));
const toKernel = (number) => ({ view: "kernels", kernel: number, line: undefined });

// The graph's symbolic sizes, and the steps of each loop that the data decide.
const sizes = new Map(page.sizes.map((size) => [size.name, size]));
for (const { number, steps } of page.kernels)
  if (steps === `steps${number}`) sizes.set(steps, { name: steps, low: 0, high: 2 ** 31, typical: 100 });

const sizeFunctions = new Map([
  ["div", (a, b) => Math.floor(a / Math.max(b, 1))],
  ["mod", (a, b) => a - Math.max(b, 1) * Math.floor(a / Math.max(b, 1))],
  ["min", Math.min],
  ["max", Math.max],
]);

// A number, or an expression as kiln prints them. What could not be counted is NaN.
function evaluate(size) {
  if (typeof size !== "string") return size ?? NaN;
  const tokens = size.match(/\w+|\S/g).reverse();
  const accept = (token) => tokens.at(-1) === token && tokens.pop();
  const factor = () => {
    if (accept("-")) return -factor();
    const word = tokens.pop();
    if (!accept("(")) return /^\d/.test(word) ? Number(word) : (sizes.get(word)?.value ?? 1);
    const [first, , second] = [sum(), accept(","), sum(), accept(")")];
    return sizeFunctions.get(word)(first, second);
  };
  const product = () => factor() * (accept("*") ? product() : 1);
  const sum = () => product() + (accept("+") || tokens.at(-1) === "-" ? sum() : 0);
  return sum();
}

function abbreviate(value, unit = "") {
  if (Number.isNaN(value)) return "?";
  let scale = 0;
  for (; value >= 999.5 && scale < 6; scale++) value /= 1000;
  return `${Number(value.toPrecision(3))}${unit && " "}${" kMGTPE"[scale].trim()}${unit}`;
}

// With the expression behind it, if there is one.
function describeSize(size, unit = "") {
  const isSymbolic = typeof size === "string" && !/^\d+$/.test(size);
  return [abbreviate(evaluate(size), unit), isSymbolic && element("small", {}, ` = ${size}`)];
}

const plural = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const largest = (values) => values.reduce((most, value) => (value > most ? value : most), 0);
const total = (values) => values.reduce((sum, value) => sum + (value || 0), 0);
