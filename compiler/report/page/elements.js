// Builds the document. Text only ever becomes text nodes, so no name from the graph is read as markup.

const byId = (id) => document.getElementById(id);
const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes))
    if (value !== undefined && value !== false) node.setAttribute(name, value);
  for (const child of present(children)) node.append(child);
  return node;
}

const element = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const shape = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const span = (name, ...children) => element("span", { class: name }, children);
const noteOf = (text) => element("p", { class: "note" }, text);

function replace(node, ...children) {
  node.replaceChildren();
  fill(node, {}, children);
}

// A click applies the changes to the state as it is then, which may not be what it is now.
function leadTo(node, changes) {
  node.addEventListener("click", (event) => {
    if (event.ctrlKey || event.metaKey || (node.tagName === "DIV" && !getSelection().isCollapsed)) return;
    event.preventDefault();
    event.stopPropagation();
    go(typeof changes === "function" ? changes() : changes);
  });
  return node;
}

const link = (changes, attributes, ...children) =>
  leadTo(element("a", { href: address(changes), ...attributes }, children), changes);

function meter(text, value, most) {
  return element("span", { class: "meter", style: `--share: ${(100 * value) / most || 0}%` }, text);
}

// `choices` are pairs of a value for the key and a name. Returns the chosen value, by default the first.
function showTabs(id, key, choices, chosen) {
  if (!choices.some(([value]) => value === chosen)) chosen = choices[0]?.[0];
  const hadFocus = byId(id).contains(document.activeElement);
  const tab = ([value, name]) =>
    link({ [key]: value, line: undefined }, { "aria-current": value === chosen && "true" }, name);
  replace(byId(id), choices.map(tab));
  if (hadFocus) byId(id).querySelector("[aria-current]")?.focus();
  return chosen;
}

function stepTabs(id, step) {
  const tabs = [...byId(id).children];
  tabs.at((tabs.findIndex((tab) => tab.hasAttribute("aria-current")) + step) % tabs.length)?.click();
}

const ROW_HEIGHT = 20, CHUNK_ROWS = 100, EAGER_ROWS = 1000;

// A list whose later rows are made as they scroll into view. The first are made at once, for the browser's search.
class Rows {
  constructor(id) {
    this.box = byId(id);
    const onSight = (entries) => entries.forEach((entry) => entry.isIntersecting && this.make(entry.target));
    this.watcher = new IntersectionObserver(onSight, { root: this.box, rootMargin: "1000px" });
    this.classes = () => ({});
  }

  show(items, makeRow, noteIfEmpty = "") {
    Object.assign(this, { items, makeRow });
    this.watcher.disconnect();
    replace(this.box, !items.length && noteOf(noteIfEmpty));
    this.box.scrollTo(0, 0);
    for (let first = 0; first < items.length; first += CHUNK_ROWS) {
      const height = ROW_HEIGHT * Math.min(CHUNK_ROWS, items.length - first);
      const chunk = this.box.appendChild(element("div", { style: `height: ${height}px`, "data-first": first }));
      if (first < (items.length <= EAGER_ROWS ? EAGER_ROWS : CHUNK_ROWS)) this.make(chunk);
      else this.watcher.observe(chunk);
    }
  }

  make(chunk) {
    const first = Number(chunk.dataset.first);
    this.watcher.unobserve(chunk);
    replace(chunk, this.items.slice(first, first + CHUNK_ROWS).map((item, i) => this.makeRow(item, first + i)));
    this.markChunk(chunk);
  }

  markChunk(chunk) {
    [...chunk.children].forEach((row, i) => {
      const item = this.items[Number(chunk.dataset.first) + i];
      for (const [name, applies] of Object.entries(this.classes(item, row))) row.classList.toggle(name, !!applies);
    });
  }

  // `classes` says of an item which classes its row has and lacks.
  mark(classes) {
    this.classes = classes;
    for (const chunk of this.box.children) this.markChunk(chunk);
  }

  reveal(index) {
    const top = index * ROW_HEIGHT - this.box.scrollTop;
    if (index >= 0 && (top < 0 || top + ROW_HEIGHT > this.box.clientHeight))
      this.box.scrollTop += top - this.box.clientHeight / 3;
  }
}
