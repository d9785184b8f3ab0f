// The pane of source files: the user's own, and the graph.

const baseName = (path) => path.slice(path.lastIndexOf("/") + 1);
const graphName = baseName(page.source) || "graph";

// `kernelsAt` leads from a line to the numbers of the kernels that compute something of it.
const sources = new Map(page.files.map((file, i) => [`${i}`, { ...file, name: baseName(file.path) }]));
sources.set("graph", { name: graphName });
for (const source of sources.values()) source.kernelsAt = new Map();

const placesOf = (op) =>
  [{ file: `${op.file}`, line: op.file_line }, { file: "graph", line: op.line }].filter((place) => place.line);

for (const kernel of page.kernels) {
  for (const { file, line } of kernel.ops.flatMap(placesOf)) {
    const { kernelsAt } = sources.get(file);
    kernelsAt.set(line, (kernelsAt.get(line) ?? new Set()).add(kernel.number));
  }
}

const kernelsAtLine = (file, line) => [...(sources.get(file)?.kernelsAt.get(Number(line)) ?? [])];

// Of a user's file the page has only the lines near those that are named, or none. A gap has no number.
async function linesOfSource(file) {
  if (file === "graph") return (await linesOfText(0)).map((text, i) => ({ number: i + 1, text }));
  const { lines, kernelsAt } = sources.get(file);
  const numbers = [...new Set([...Object.keys(lines).map(Number), ...kernelsAt.keys()])].sort((a, b) => a - b);
  return numbers.flatMap((number, i) => [
    ...(i > 0 && numbers[i - 1] < number - 1 ? [{}] : []),
    { number, text: lines[number] ?? "# kiln could not read this line" },
  ]);
}

function sourceRow(file, { number, text }) {
  const MAX_CHIPS = 3;
  if (!number) return gapRow("⋯");
  const kernels = kernelsAtLine(file, number);
  const shown = kernels.slice(0, kernels.length > MAX_CHIPS ? MAX_CHIPS - 1 : MAX_CHIPS);
  const chips = shown.map((kernel) => chip(kernel, { kernel, file, line: number }));
  const row = codeRow(
    { class: kernels.length ? "linked" : "", "data-line": number },
    span("number", number),
    span("chips", chips, shown.length < kernels.length && `+${kernels.length - shown.length}`),
    coloured(text, file === "graph" ? "graph" : "python"),
  );
  // Further clicks go through the line's other kernels.
  const next = () => kernels[(kernels.indexOf(Number(state().kernel)) + 1) % kernels.length];
  return kernels.length ? leadTo(row, () => ({ kernel: next(), file, line: number })) : row;
}

const sourceRows = new Rows("source");
let shownSource;

async function showSource(kernel, { file, line }) {
  const own = kernel?.ops.flatMap(placesOf) ?? [];
  const tabs = [...sources].map(([key, source]) => [key, source.name]);
  file ??= own.findLast((place) => place.file !== "graph")?.file ?? shownSource;
  file = showTabs("source-tabs", "file", tabs, file);
  if (shownSource !== file) sourceRows.show(await linesOfSource(file), (item) => sourceRow(file, item));
  shownSource = file;
  const numbers = new Set(own.filter((place) => place.file === file).map((place) => place.line));
  sourceRows.mark(({ number }, row) => {
    for (const mark of row.querySelectorAll(".chip"))
      mark.classList.toggle("chosen", Number(mark.dataset.kernel) === kernel?.number);
    return { chosen: line ? number === Number(line) : numbers.has(number), related: numbers.has(number) };
  });
  const wanted = Number(line ?? [...numbers].at(-1));
  sourceRows.reveal(sourceRows.items.findIndex(({ number }) => number === wanted));
}
