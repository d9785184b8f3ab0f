// The view of the workspace: time runs across, a column for each kernel, and addresses run up.

// The memory plan counts statements, and a kernel's statements share its column.
const columns = [], edgesOfMoment = [];
page.moments.forEach((kernel, moment) => {
  if (kernel && columns.at(-1)?.kernel !== kernel) columns.push({ kernel, moments: [] });
  if (kernel) columns.at(-1).moments.push(moment);
});
columns.forEach(({ moments }, column) =>
  moments.forEach((moment, i) => (edgesOfMoment[moment] = [i, i + 1].map((at) => column + at / moments.length))));
for (let moment = page.moments.length; moment >= 0; moment--)
  edgesOfMoment[moment] ??= Array(2).fill(edgesOfMoment[moment + 1]?.[0] ?? columns.length);

const lifeOf = ({ born, dies }) => [edgesOfMoment[Math.max(born - 1, 0)][0], edgesOfMoment[dies - 1][1]];
const usersOf = (buffer, sign) => [...new Set(buffer.users.map((user) => user * sign).filter((user) => user > 0))];

function mostInUse(buffers) {
  const events = buffers.flatMap(({ born, dies, bytes }) => [[born, evaluate(bytes)], [dies + 0.5, -evaluate(bytes)]]);
  let inUse = 0;
  return largest(events.sort((a, b) => a[0] - b[0]).map(([, change]) => (inUse += change)));
}

function drawBuffer(buffer, x, y) {
  const [left, right] = lifeOf(buffer).map(x), offset = evaluate(buffer.offset), bytes = evaluate(buffer.bytes);
  const width = Math.max(right - left, 1), height = Math.max(y(offset) - y(offset + bytes), 1.5);
  const label = `${buffer.name} · ${abbreviate(bytes, "B")}`, writer = usersOf(buffer, 1)[0] ?? 0;
  const text = [label, buffer.name].find((words) => height > 13 && width > 6.5 * words.length + 6);
  const block = shape(
    "a",
    { class: height < 5 ? "block thin" : "block", href: address({ buffer: buffer.name }),
      style: `--hue: ${(210 + writer * 47) % 360}`, "data-buffer": buffer.name, tabindex: -1 },
    shape("title", {}, label, writer ? `\nwritten by #${writer} ${page.kernels[writer - 1].label}` : ""),
    shape("rect", { x: left, y: y(offset) - height, width, height, rx: 2 }),
    text && shape("text", { x: left + 5, y: y(offset) - height / 2 + 4 }, text),
  );
  return leadTo(block, { buffer: buffer.name });
}

function drawTimeAxis(x, top) {
  const every = Math.ceil((8 * `${page.kernels.length}`.length + 8) / (x(1) - x(0)));
  const label = (number, at, y, text) => {
    const title = shape("title", {}, page.kernels[number - 1].label);
    const words = shape("text", { x: at, y, "text-anchor": "middle" }, text);
    return leadTo(shape("a", { href: address(toKernel(number)), tabindex: -1 }, title, words), toKernel(number));
  };
  const ticks = columns.map(({ kernel }, i) => i % every === 0 && label(kernel, x(i + 0.5), top + 14, kernel));
  const spans = page.kernels.filter((kernel) => kernel.steps && kernel.depth < 2).map((loop) => {
    const holds = ({ kernel }) => kernel > loop.number && kernel <= loop.last;
    const left = x(columns.findIndex(holds)) + 2, right = x(columns.findLastIndex(holds) + 1) - 2;
    const y = top + 38 - 17 * loop.depth, text = `${loop.kind} ×${abbreviate(evaluate(loop.steps))}`;
    return columns.some(holds) && [
      shape("path", { class: "span", d: `M${left} ${y - 4}V${y}H${right}V${y - 4}` }),
      right - left > 6 * text.length && label(loop.number, (left + right) / 2, y + 12, text),
    ];
  });
  return [ticks, spans];
}

function drawPool(svg, buffers, size) {
  const { width, height } = svg.getBoundingClientRect(), [left, top, bottom] = [58, 12, 56];
  const x = (column) => left + (column * (width - left - 2)) / columns.length;
  const y = (offset) => top + (1 - offset / size) * (height - top - bottom);
  const step = [1, 2, 5, 10].map((m) => m * 10 ** Math.floor(Math.log10(size / 5))).find((s) => size / s <= 5);
  const grid = Array.from({ length: Math.floor(size / step) + 1 }, (_, i) => [
    shape("line", { x1: left, x2: width, y1: y(i * step), y2: y(i * step) }),
    shape("text", { x: left - 8, y: y(i * step) + 4, "text-anchor": "end" }, abbreviate(i * step, "B")),
  ]);
  replace(svg, grid, drawTimeAxis(x, y(0)), buffers.map((buffer) => drawBuffer(buffer, x, y)));
}

function drawPools() {
  const pools = [["Workspace", page.shared_bytes, false], ["Workspace of each thread", page.per_thread_bytes, true]]
    .filter(([, size]) => evaluate(size) > 0)
    .map(([name, size, isOwn]) => {
      const buffers = page.buffers.filter((buffer) => buffer.per_thread === isOwn);
      const remark = element("small", {}, ` · at most ${abbreviate(mostInUse(buffers), "B")} in use at once`);
      const heading = element("h2", {}, `${name}: `, describeSize(size, "B"), remark);
      return { size, buffers, heading, svg: shape("svg", { role: "img", "aria-label": `${name} over time` }) };
    });
  const note = "No workspace is needed: every value lives in an argument, a result, registers or the stack.";
  replace(byId("pools"), pools.length ? pools.map(({ heading, svg }) => [heading, svg]) : noteOf(note));
  for (const { svg, buffers, size } of pools) drawPool(svg, buffers, evaluate(size));
}

function bufferRow(buffer) {
  const writer = page.kernels[usersOf(buffer, 1).at(-1) - 1];
  const cells = [
    buffer.name,
    [buffer.element, writer && element("small", {}, `  ${writer.label}`)],
    describeSize(buffer.bytes, "B"),
    [buffer.per_thread && "each thread's ", describeSize(buffer.offset, "B")],
    ...[1, -1].map((sign) => usersOf(buffer, sign).slice(0, 20).map((number) => chip(number))),
  ].map((cell) => span("cell", cell));
  const row = element("div", { class: "row buffer", "data-buffer": buffer.name }, cells);
  return leadTo(row, { buffer: buffer.name });
}

const bufferRows = new Rows("buffer-list");
const chosenBuffer = () => bufferRows.items.findIndex(({ name }) => name === state().buffer);

const workspaceView = {
  name: "Workspace",
  prepare() {
    drawPools();
    const bySize = page.buffers.map((buffer) => [evaluate(buffer.bytes), buffer]).sort((a, b) => b[0] - a[0]);
    bufferRows.show(bySize.map(([, buffer]) => buffer), bufferRow, "No buffers.");
  },
  show({ buffer }) {
    bufferRows.mark(({ name }) => ({ chosen: name === buffer }));
    bufferRows.reveal(chosenBuffer());
    for (const block of document.querySelectorAll(".block"))
      block.classList.toggle("chosen", block.dataset.buffer === buffer);
  },
  step(step) {
    const next = bufferRows.items[chosenBuffer() + step];
    if (next) go({ buffer: next.name });
  },
};
