// The view of passes: their times, and what each did to the program.

page.passes.reduce((previous, pass, index) => {
  Object.assign(pass, { index, seconds: page.nanoseconds[index] / 1e9 });
  if (!pass.language) return previous;
  pass.idle = pass.text === previous?.text;
  if (pass.language === previous?.language && ["graph", "kernels"].includes(pass.language)) pass.before = previous;
  return pass;
}, undefined);

const hasNews = (pass) => pass.language && !pass.idle;
const chosenPass = () => page.passes[state().pass] ?? page.passes.find((p) => p.before && !p.idle) ?? page.passes[0];

function duration(seconds) {
  const [value, unit] =
    seconds >= 1 ? [seconds, "s"] : seconds >= 1e-3 ? [seconds * 1e3, "ms"] : [seconds * 1e6, "µs"];
  return seconds ? `${Number(value.toPrecision(3))} ${unit}` : "";
}

const passRows = new Rows("pass-list");

function listPasses() {
  const longest = largest(page.passes.map((pass) => pass.seconds));
  const makeRow = (pass) =>
    element(
      "div",
      { class: pass.idle ? "row idle" : "row", title: pass.summary, "data-pass": pass.index },
      span("name", pass.name, hasNews(pass) && !pass.before && element("small", {}, `  ${pass.language}`)),
      span("count", hasNews(pass) && pass.lines.toLocaleString("en")),
      meter(duration(pass.seconds), pass.seconds, longest),
    );
  const idle = page.passes.filter((pass) => pass.idle);
  const timeOf = (passes) => duration(total(passes.map((p) => p.seconds)));
  replace(byId("idle-passes"), `Show ${idle.length} that changed nothing `, element("small", {}, timeOf(idle)));
  replace(byId("total-time"), `${timeOf(page.passes)} in all`);
  const listed = page.passes.filter((pass) => byId("idle").checked || !pass.idle);
  passRows.show(listed, (pass) => leadTo(makeRow(pass), { pass: pass.index }));
}

const differenceOf = cached(async (pass) =>
  difference(await linesOfText(pass.before.text), await linesOfText(pass.text)));

// Leaves a few lines around each change, and a gap for the others.
function changesIn(lines) {
  const CONTEXT = 3, shown = [];
  lines.forEach((line, i) => {
    if (lines.slice(Math.max(i - CONTEXT, 0), i + CONTEXT + 1).some((near) => near.change)) shown.push(line);
    else if (shown.at(-1)?.skipped) shown.at(-1).skipped++;
    else shown.push({ skipped: 1 });
  });
  return lines.some((line) => line.change) ? shown : [];
}

async function linesOfPass(pass, mode) {
  if (!pass.language) return [];
  if (mode === "changes") return changesIn(await differenceOf(pass));
  if (mode === "both") return differenceOf(pass);
  if (pass.language === "assembly" || pass.language === "ptx")
    return (await machineCode(pass.language)).lines.map(({ text, number, kernel }, i, all) =>
      ({ text, number, starts: kernel !== all[i - 1]?.kernel && kernel }));
  const texts = await linesOfText(pass.text);
  return (pass.language === "llvm" ? withoutDebugInfo(texts) : texts).map((text, i) => ({ text, number: i + 1 }));
}

function passRow(line, language) {
  if (line.skipped) return gapRow(`⋯ ${plural(line.skipped, "unchanged line")}`);
  const margin = "starts" in line
    ? span("chips", line.starts > 0 && chip(line.starts))
    : span("sign", { added: "+", removed: "−" }[line.change]);
  const text = language === "graph" ? line.text.replace(/ from "[^"]*\//, ' from "') : line.text;
  return codeRow({ class: line.change }, span("number", line.number), margin, coloured(text, language));
}

const passCodeRows = new Rows("pass-code");

const passesView = {
  name: "Passes",
  tabs: "mode-tabs",
  prepare: listPasses,
  async show(wanted) {
    const pass = chosenPass();
    passRows.mark((item) => ({ chosen: item === pass }));
    passRows.reveal(passRows.items.indexOf(pass));
    const modes = pass.before ? [["changes", "Changes"], ["both", "In context"], ["after", "Result"]] : [];
    const lines = await linesOfPass(pass, showTabs("mode-tabs", "mode", modes, wanted.mode));
    const count = (change) => lines.filter((line) => line.change === change).length;
    const tally = lines.some((line) => line.change) && `+${count("added")} −${count("removed")}`;
    const remark = element("small", {}, " ", present([tally, pass.summary]).join(" · "));
    replace(byId("pass"), element("h2", {}, pass.name, remark));
    const note = !pass.language ? "This step has a time, and no text of its own."
      : pass.idle ? "This pass changed nothing." : "Only names and numbers changed.";
    passCodeRows.show(lines, (line) => passRow(line, pass.language), note);
  },
  step(step) {
    const { index } = chosenPass();
    const beyond = page.passes.filter((pass) => hasNews(pass) && (pass.index - index) * step > 0);
    const next = beyond.at(step > 0 ? 0 : -1);
    if (next) go({ pass: next.index });
  },
};
