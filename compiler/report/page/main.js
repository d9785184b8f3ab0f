// Shows the view that the address names, and listens to the keys.

const views = new Map([["kernels", kernelsView], ["passes", passesView], ["workspace", workspaceView]]);
const prepared = new Set();
const chosenView = () => views.get(state().view) ?? kernelsView;

async function show() {
  const name = showTabs("views", "view", [...views].map(([key, view]) => [key, view.name]), state().view);
  for (const key of views.keys()) byId(key).hidden = key !== name;
  const view = views.get(name);
  if (!prepared.has(view)) view.prepare();
  prepared.add(view);
  await view.show(state());
}

// Texts unpack in the background, so one showing waits for the other. The body says what has been shown.
let showing = Promise.resolve(), waiting = 0;

function refresh(...staleViews) {
  staleViews.forEach((view) => prepared.delete(view));
  delete document.body.dataset.shown;
  waiting++;
  showing = showing.then(async () => {
    if (--waiting) return;
    const { hash } = location;
    await show().catch(reportError);
    if (!waiting) document.body.dataset.shown = hash;
  });
}

function takeSizes() {
  for (const size of sizes.values()) {
    const wanted = Math.round(Number(state()[`size.${size.name}`] ?? size.typical));
    size.value = Math.min(Math.max(Number.isNaN(wanted) ? size.typical : wanted, size.low), size.high);
  }
  addUpKernels();
  const working = page.kernels.filter((kernel) => !isHolder(kernel));
  const perThread = evaluate(page.per_thread_bytes);
  const ofThreads = perThread ? ` + ${abbreviate(perThread, "B")} a thread` : "";
  byId("totals").textContent = present([
    plural(working.length, "kernel"),
    `${abbreviate(total(working.map((kernel) => kernel.sums.operations)))} operations`,
    `workspace ${abbreviate(evaluate(page.shared_bytes), "B")}${ofThreads}`,
    page.weight_bytes > 0 && `weights ${abbreviate(page.weight_bytes, "B")}`,
  ]).join(" · ");
}

function sizeField({ name, value, low, high }) {
  const input = element("input", { type: "number", value, min: low, max: high, "data-size": name });
  input.addEventListener("input", () => {
    history.replaceState(null, "", address({ [`size.${name}`]: input.value || undefined }));
    takeSizes();
    refresh(kernelsView, workspaceView);
  });
  return element("label", {}, `${name} = `, input);
}

function switchTheme() {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
}

const keys = new Map([
  ...[...views.keys()].map((view, i) => [`${i + 1}`, () => go({ view })]),
  ["j", () => chosenView().step(1)],
  ["k", () => chosenView().step(-1)],
  ["l", () => chosenView().tabs && stepTabs(chosenView().tabs, 1)],
  ["h", () => chosenView().tabs && stepTabs(chosenView().tabs, -1)],
  ["s", () => chosenView() === kernelsView && stepTabs("source-tabs", 1)],
  ["/", () => byId("filter").focus()],
  ["t", switchTheme],
  ["?", () => byId("keys").togglePopover()],
]);

function onKey(event) {
  if (event.target.matches("input:not([type=checkbox]), select")) {
    if (event.key === "Escape" || event.key === "Enter") event.target.blur();
    return;
  }
  const inList = event.target.matches(".list") && { ArrowDown: "j", ArrowUp: "k" }[event.key];
  const action = !(event.ctrlKey || event.metaKey || event.altKey) && keys.get(inList || event.key);
  if (!action) return;
  event.preventDefault();
  action();
}

document.title = `${graphName} · kiln`;
const subtitle = element("small", { title: page.compiler }, ` ${page.function} for ${page.target}`);
replace(document.querySelector("h1"), graphName, subtitle);
takeSizes();
replace(byId("sizes"), [...sizes.values()].map(sizeField));
byId("theme").addEventListener("click", switchTheme);
byId("filter").addEventListener("input", () => refresh(kernelsView));
byId("order").addEventListener("change", () => refresh(kernelsView));
byId("idle").addEventListener("change", () => refresh(passesView));
addEventListener("keydown", onKey);
addEventListener("hashchange", () => refresh());
addEventListener("resize", () => refresh(workspaceView));
refresh();
