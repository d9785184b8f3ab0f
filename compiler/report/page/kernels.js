// The view of kernels: their source lines, their list, and the figures and code of one.

const isHolder = (kernel) => !("operations" in kernel);
const isForGpu = page.passes.some((pass) => pass.language === "ptx");

// A loop's amounts are those of all that it holds.
function addUpKernels() {
  for (const kernel of page.kernels) {
    kernel.depth = kernel.parent ? page.kernels[kernel.parent - 1].depth + 1 : 0;
    kernel.last = kernel.number;
    const bytes = evaluate(kernel.bytes_read) + evaluate(kernel.bytes_written);
    kernel.sums = isHolder(kernel) ? { operations: 0, bytes: 0 } : { operations: evaluate(kernel.operations), bytes };
  }
  for (const kernel of page.kernels.toReversed().filter(({ parent }) => parent)) {
    const parent = page.kernels[kernel.parent - 1];
    parent.last = Math.max(parent.last, kernel.last);
    for (const key in kernel.sums) parent.sums[key] += kernel.sums[key] || 0;
  }
}

const kernelRows = new Rows("kernel-list");

function listKernels() {
  const words = byId("filter").value.toLowerCase().split(/\s+/), order = byId("order").value;
  const textOf = (kernel) => `#${kernel.number} ${kernel.label} ${kernel.ops.map(({ op }) => op)}`.toLowerCase();
  let listed = page.kernels.filter((kernel) => words.every((word) => textOf(kernel).includes(word)));
  if (order) listed = listed.filter((k) => !isHolder(k)).sort((a, b) => (b.sums[order] || 0) - (a.sums[order] || 0));
  const most = (key) => largest(page.kernels.map((kernel) => (isHolder(kernel) ? 0 : kernel.sums[key])));
  const meters = [["operations", "", most("operations")], ["bytes", "B", most("bytes")]];
  const makeRow = (kernel) =>
    element(
      "div",
      { class: isHolder(kernel) ? "row holder" : "row", title: kernel.label, "data-kernel": kernel.number },
      span("number", kernel.number),
      span("name", "    ".repeat(order ? 0 : kernel.depth), kernel.label,
           kernel.steps && ` ×${abbreviate(evaluate(kernel.steps))}`),
      meters.map(([key, unit, top]) =>
        meter(abbreviate(kernel.sums[key], unit), !isHolder(kernel) && kernel.sums[key], top)),
    );
  kernelRows.show(listed, (kernel) => leadTo(makeRow(kernel), toKernel(kernel.number)), "No kernels.");
}

const launchOf = (kernel) => (kernel.threading === "in_launch" ? launchOf(page.kernels[kernel.parent - 1]) : kernel);

function factsOf(kernel) {
  const opLink = (op) => {
    const places = placesOf(op), place = places.find(({ file }) => file === shownSource) ?? places[0];
    const title = [op.type, ...places.map(({ file, line }) => `${sources.get(file).name}:${line}`)].join("\n");
    return link({ ...place, kernel: kernel.number }, { title }, op.op);
  };
  const bufferLinks = (user) =>
    page.buffers
      .filter(({ users }) => users.includes(user))
      .map(({ name }) => link({ view: "workspace", buffer: name }, {}, name));
  const memory = (bytes, user) => !isHolder(kernel) && [span("amount", describeSize(bytes, "B")), bufferLinks(user)];
  const computed = kernel.ops.filter(({ op }) => op !== "reindex" && op !== "reshape");
  const functions = kernel.elementary_functions, parent = page.kernels[kernel.parent - 1];
  return {
    Runs: [kernel.runs === 1 ? "once" : [describeSize(kernel.runs), " times"], " in a call"],
    Steps: kernel.steps && describeSize(kernel.steps),
    Operations: kernel.kind === "fused" && [
      describeSize(kernel.operations),
      functions ? `, ${abbreviate(evaluate(functions))} of them exp, log and the like` : "",
    ],
    Reads: memory(kernel.bytes_read, -kernel.number),
    Writes: memory(kernel.bytes_written, kernel.number),
    Schedule: [kernel.vector_lanes > 1 && `vectors of ${kernel.vector_lanes}, `, launchOf(kernel).how],
    Within: parent && link(toKernel(parent.number), {}, `#${parent.number} ${parent.label}`),
    Copies: kernel.copy_reason && `because ${kernel.copy_reason}`,
    Fuses: kernel.kind === "fused" && kernel.ops.length > 0 && (computed.length ? computed : kernel.ops).map(opLink),
  };
}

const kernelCodeRows = new Rows("kernel-code");

async function showMachineCode(kernel, language) {
  const numbers = new Set(page.kernels.slice(kernel.number - 1, kernel.last).map(({ number }) => number));
  const lines = machineCodeOf(await machineCode(language), numbers).flatMap((line, i, all) => {
    const previous = all[i - 1];
    const sharing = line.kernel && !numbers.has(line.kernel) ? `, which it shares with kernel ${line.kernel}` : "";
    if (previous?.routine !== line.routine) return [{ gap: `in ${line.routine?.name}${sharing}` }, line];
    return previous?.number < line.number - 1 ? [{ gap: "⋯" }, line] : [line];
  });
  kernelCodeRows.show(
    lines,
    (line) => (line.gap ? gapRow(line.gap) : codeRow({}, span("number", line.number), coloured(line.text, language))),
    "It has no instructions of its own here: LLVM folded it into its neighbours, or found the same code elsewhere.",
  );
}

async function showStatements(kernel, form) {
  const stages = page.passes.filter((pass) => pass.language === "kernels");
  const stage = form === "fused" ? stages.find((pass) => pass.name === "number") : stages.at(-1);
  const lines = statementsOf(await linesOfText(stage.text), kernel.number);
  const makeRow = (text, i) => codeRow({}, span("number", i + 1), coloured(text, "kernels"));
  kernelCodeRows.show(lines, makeRow, "Nothing is left of it.");
}

let shownCode;

async function showKernel(kernel, wantedForm) {
  const facts = Object.entries(factsOf(kernel)).filter(([, content]) => content);
  replace(
    byId("kernel"),
    element("h2", {}, element("small", {}, `#${kernel.number} `), kernel.label),
    element("dl", {}, facts.map(([name, content]) => [element("dt", {}, name), element("dd", {}, content)])),
  );
  const hasPtx = isForGpu && (kernel.block_threads || kernel.threading === "in_launch" || isHolder(kernel));
  const forms = [["fused", "Fused"], ["scheduled", "Scheduled"], hasPtx && ["ptx", "PTX"],
                 kernel.threading !== "in_launch" && ["assembly", isForGpu ? "Host assembly" : "Assembly"]];
  const form = showTabs("form-tabs", "form", forms.filter(Boolean), wantedForm);
  if (shownCode !== `${kernel.number} ${form}`)
    await (form === "ptx" || form === "assembly" ? showMachineCode : showStatements)(kernel, form);
  shownCode = `${kernel.number} ${form}`;
}

// Without a choice it is the one with the most arithmetic.
function chosenKernel() {
  const { kernel, file, line } = state();
  const weight = (candidate) => (!isHolder(candidate) && candidate.sums.operations) || 0;
  const heaviest = () => page.kernels.reduce((a, b) => (weight(b) > weight(a) ? b : a), page.kernels[0]);
  return page.kernels[(kernel ?? kernelsAtLine(file, line)[0]) - 1] ?? heaviest();
}

const kernelsView = {
  name: "Kernels",
  tabs: "form-tabs",
  prepare: listKernels,
  async show(wanted) {
    const kernel = chosenKernel(), related = kernelsAtLine(wanted.file, wanted.line);
    kernelRows.mark((item) => ({ chosen: item === kernel, related: related.includes(item.number) }));
    kernelRows.reveal(kernelRows.items.indexOf(kernel));
    await showSource(kernel, wanted);
    if (kernel) await showKernel(kernel, wanted.form);
  },
  step(step) {
    const next = kernelRows.items[kernelRows.items.indexOf(chosenKernel()) + step];
    if (next) go(toKernel(next.number));
  },
};
