// Colours code, and finds the part of each text that belongs to a kernel.

const tokenKinds = ["comment", "string", "value", "type", "keyword", "literal"];
const tokenPattern = cached((language) => {
  const comment = {
    python: /#.*/,
    graph: /\/\/.*|from "[^"]*"|loc\(#loc\d*\)/,
    assembly: /(?:# |\/\/).*/,
    llvm: /;.*/,
  }[language] ?? /\/\/.*/;
  const keyword = {
    python: /\b(?:def|class|return|for|in|if|else|elif|while|lambda|import|from|as|with|and|or|not)\b/,
    assembly: /(?<=^\s+)[a-z][\w.]*/,
    ptx: /(?<=^\s+(?:@\S+ )?)[a-z][\w.]*/,
  }[language] ?? /(?<== |^\s*)[a-z][\w.-]*(?![\w.[-])/;
  const type = /\b(?:tensor<[^>]*>|vector<[^>]*>|(?:bf|[fiuc])\d\d+\b|bool\b|ptr\b)/;
  const parts = [comment, /"(?:[^"\\]|\\.)*"/, /(?<![\w)\]])[%@][\w.#]+′?/, type, keyword, /(?<![\w.])\d[\w.]*/];
  return new RegExp(parts.map((part) => `(${part.source})`).join("|"), "g");
});

function coloured(line, language) {
  const pieces = [];
  let end = 0;
  for (const match of line.matchAll(tokenPattern(language))) {
    const kind = tokenKinds[match.findLastIndex((group) => group !== undefined) - 1];
    const [, name, number, rest] = (language === "kernels" && match[0].match(/^\/\/ (kernel (\d+))(.*)/)) || [];
    const content = name ? ["// ", link(toKernel(number), {}, name), rest] : match[0];
    pieces.push(line.slice(end, match.index), span(kind, content));
    end = match.index + match[0].length;
  }
  return span("text", pieces, line.slice(end));
}

const codeRow = (attributes, ...children) =>
  element("div", { ...attributes, class: `row ${attributes.class ?? ""}` }, children);
const gapRow = (text) => codeRow({ class: "gap" }, text);
const chip = (number, changes = toKernel(number)) =>
  link(changes, { class: "chip", title: page.kernels[number - 1].label, "data-kernel": number }, number);

// The statements that a heading puts down to a kernel, with all that they hold.
function statementsOf(lines, number) {
  const found = [], ownComment = new RegExp(` {2}// kernel ${number}\\b.*`);
  let indent = -1;
  for (const line of lines) {
    const depth = line.search(/\S/);
    if (depth < indent || (depth === indent && !line.endsWith(":"))) indent = -1;
    if (indent < 0 && line.match(/\/\/ kernel (\d+)/)?.[1] === `${number}`) indent = depth;
    if (indent >= 0) found.push(line.slice(indent).replace(ownComment, ""));
  }
  return found;
}

const lineTableNoise = /^\s*(?:\.file\b|\.cfi_|(?:\.L|\$L__)(?:tmp|func_begin)\d+:)/;

// LLVM parts the fields of an instruction with tabs, which line up only after short names.
const aligned = (text) => text.replace(/^\t(?:(\S+) *\t)?/, (_, name) => `  ${name ? `${name.padEnd(15)} ` : ""}`);

// Assembly or PTX without its line tables, in which line n + 1 stands for kernel n. Each line gets its `kernel`, or 0,
// and the `routine` that it is in. A label goes with the instruction after it.
function attributed(texts, language) {
  const lines = [];
  let kernel = 0, usual = 0, routine, inTables = false, labels = [];
  for (const text of texts) {
    if (/^\s*\.(?:section|text)\b/.test(text)) inTables = text.includes(".debug_");
    const location = text.match(/^\s*\.loc\s+\d+ (\d+)/)?.[1];
    if (location > 0) kernel = location - 1 || usual;
    if (inTables || location || lineTableNoise.test(text)) continue;
    const name = text.match(language === "ptx" ? /\.(?:entry|func) (?:\(.*\) )?([\w$]+)\(/ : /^(\w[\w.$]*):/)?.[1];
    if (name) {
      routine = { name, lines: [] };
      kernel = usual = language === "ptx" ? Number(name.match(/^kernel(\d+)/)?.[1] ?? 0) : 0;
    }
    if (/^\.Lfunc_end|-- End function/.test(text)) [routine, kernel, usual, labels] = [undefined, 0, 0, []];
    const line = { text: aligned(text), kernel, routine, number: lines.length + 1 };
    lines.push(line);
    routine?.lines.push(line);
    if (/^\S|^\s*(?:#|\/\/|\.p2align)/.test(text)) labels.push(line);
    else for (const label of labels.splice(0)) label.kernel = kernel;
  }
  return lines;
}

const machineCode = cached(async (language) => {
  const { text } = page.passes.find((pass) => pass.language === language);
  const lines = attributed(await linesOfText(text), language);
  return { lines, routines: new Map(lines.map(({ routine }) => [routine?.name, routine])) };
});

// The lines of some kernels, and the routines of others that those call: LLVM keeps only one of several that are equal.
function machineCodeOf({ lines, routines }, numbers) {
  const found = new Set(lines.filter((line) => numbers.has(line.kernel)));
  const followed = new Set([...found].map((line) => line.routine));
  for (const line of found) {
    for (const callee of (line.text.match(/\w[\w.$]*/g) ?? []).map((word) => routines.get(word))) {
      if (callee && !followed.has(callee)) callee.lines.forEach((inner) => found.add(inner));
      followed.add(callee);
    }
  }
  return [...found].sort((a, b) => a.number - b.number);
}

const withoutDebugInfo = (lines) =>
  lines.filter((line) => !/^!.*(?:!DI|llvm\.dbg)/.test(line)).map((line) => line.replace(/,? !dbg !\d+/, ""));
