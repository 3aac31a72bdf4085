"use strict";
// Users' text only ever reaches the page as text nodes.
const { instances, kinds, relevant, names, rows } = JSON.parse(document.getElementById("data").textContent);
const PAGE = 20;
const FILTERS = ["label", "type", "level", "model", "explainer"];
const byId = (id) => document.getElementById(id);
const nameOf = (column, row) => names[column][rows[column][row]];
const isRelevant = (label, type) => Object.hasOwn(relevant, label) && relevant[label].includes(type);
const hasRelevant = names.label.some((label) => names.type.some((type) => isRelevant(label, type)));
let matches = [];
let first = 0;

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

function marked(text, kind) {
  const node = element("mark", "", text);
  node.title = kinds[kind][0];
  node.style.setProperty("--colour", kinds[kind][1]);
  return node;
}

// A link is [kind, start 1, end 1, start 2, end 2], in code points.
function highlighted(text, part, links) {
  const characters = Array.from(text);
  const spans = links
    .map((link, index) => ({ kind: link[0], start: link[1 + 2 * part], end: link[2 + 2 * part], number: index + 1 }))
    .filter((span) => span.start < span.end);
  const cuts = [...new Set([0, characters.length, ...spans.flatMap((span) => [span.start, span.end])])].sort((a, b) => a - b);
  const line = element("p", "text");
  cuts.slice(1).forEach((end, index) => {
    const piece = characters.slice(cuts[index], end).join("");
    const covering = spans.filter((span) => span.start <= cuts[index] && end <= span.end);
    if (!covering.length) return line.append(piece);
    const mark = marked(piece, covering[0].kind);
    mark.links = covering.map((span) => span.number);
    const ending = covering.filter((span) => span.end === end).map((span) => span.number);
    line.append(mark, ending.length ? element("sup", "", ending.join(",")) : "");
  });
  return line;
}

function side(title, texts, links) {
  const box = element("div", "side", element("p", "about", title), ...texts.map((text, part) => highlighted(text, part, links)));
  const showLinked = (numbers) => {
    for (const mark of box.querySelectorAll("mark")) mark.classList.toggle("linked", mark.links.some((n) => numbers.includes(n)));
  };
  box.onmouseover = (event) => showLinked(event.target.links ?? []);
  box.onmouseleave = () => showLinked([]);
  return box;
}

function move(title, probability) {
  const bar = element("div", "bar");
  bar.style.setProperty("--share", `${probability / 100}%`);
  return element("div", "", `${title} `, element("strong", "", Math.abs(probability / 1e4).toFixed(3)), bar);
}

// A pair is [start 1, end 1, start 2, end 2, class, synergy, its controls' synergy].
function synergy(texts, pairs) {
  const [one, two] = texts.map((text) => Array.from(text));
  const signed = (value) => (value === null ? "none" : `${value < 0 ? "−" : "+"}${(Math.abs(value) / 100).toFixed(2)}`);
  return element("ul", "synergy", ...pairs.map(([start1, end1, start2, end2, judged, own, controls]) => element("li", "",
    element("bdi", "", one.slice(start1, end1).join("")), " ↔ ", element("bdi", "", two.slice(start2, end2).join("")),
    ": synergy ", element("strong", "", signed(own)), ` on ${names.class[judged]}; other partners ${signed(controls)}`)));
}

function card(row) {
  const [id, texts, groups] = instances[rows.instance[row]];
  const [explainer, annotator] = [nameOf("explainer", row), nameOf("annotator", row)];
  const source = (name, who) => (who ? `${name} ${who}` : name);
  const linksOf = (name, who) => groups.filter((group) => group[0] === name && group[1] === who).flatMap((group) => group[2]);
  const own = rows.group[row] < 0 ? linksOf(explainer, annotator) : groups[rows.group[row]][2];
  const title = [source(explainer, annotator), nameOf("type", row), nameOf("level", row), `${rows.words[row]} word${rows.words[row] === 1 ? "" : "s"}`,
    rows.ranked[row] ? "top pairs shown" : "", rows.truncated[row] ? "cut by truncation" : ""];
  const others = new Map(groups.filter((group) => group[0] !== explainer).reverse().map((group) => [group[0], group[1]]));
  const sides = [...others].sort().map(([name, who]) => side(source(name, who), texts, linksOf(name, who)));
  const p = rows.target_probability[row];
  const target = nameOf("target", row) === nameOf("predicted", row) ? "" : `, p of ${nameOf("target", row)}`;
  const mean = rows.ranked[row] ? " (mean over k)" : "";
  return element("article", "card",
    element("p", "about", "Predicted ", element("strong", "", nameOf("predicted", row)),
      ...[nameOf("label", row) && `gold ${nameOf("label", row)}`, nameOf("model", row), id].filter(Boolean).map((text) => ` · ${text}`)),
    element("div", "sides", side(title.filter(Boolean).join(" · "), texts, own), ...sides),
    element("div", "moves", move(`Intact${target}`, p), move(`Without these spans${mean}`, p - rows.aopc_comp[row]),
      move(`Only these spans${mean}`, p - rows.aopc_suff[row])),
    rows.pairs[row].length ? synergy(texts, rows.pairs[row]) : "");
}

function show(start) {
  first = start;
  const last = Math.min(first + PAGE, matches.length);
  byId("cards").replaceChildren(...matches.slice(first, last).map(card));
  byId("position").textContent = matches.length ? `${first + 1}–${last} of ${matches.length.toLocaleString("en")}` : "No match";
  byId("previous").disabled = first === 0;
  byId("next").disabled = last === matches.length;
}

function filter() {
  const chosen = FILTERS.map((name) => [rows[name], byId(`filter-${name}`).value])
    .filter(([, value]) => /^\d/.test(value)).map(([column, value]) => [column, Number(value)]);
  const onlyRelevant = byId("filter-type").value === "relevant";
  const relevance = names.label.map((label) => names.type.map((type) => isRelevant(label, type)));
  const wanted = byId("search").value.toLowerCase();
  const hasText = instances.map(([id, texts]) => !wanted || [id, ...texts].some((text) => text.toLowerCase().includes(wanted)));
  const [score, direction] = byId("sort").value.split(" ");
  const [values, sign] = [rows[score], Number(direction)];
  matches = rows.instance.map((_, row) => row)
    .filter((row) => hasText[rows.instance[row]] && chosen.every(([column, value]) => column[row] === value)
      && (!onlyRelevant || relevance[rows.label[row]][rows.type[row]]))
    .sort((a, b) => sign * (values[a] - values[b]));
  show(0);
}

for (const name of FILTERS) {
  const select = byId(`filter-${name}`);
  select.append(new Option("all", "all"), ...(name === "type" && hasRelevant ? [new Option("relevant to the label", "relevant")] : []),
    ...names[name].map((value, code) => new Option(value || "none", code)));
  select.onchange = filter;
}
byId("legend").append(...kinds.map(([name], kind) => marked(name || "untyped", kind)));
byId("sort").onchange = byId("search").oninput = filter;
byId("previous").onclick = () => show(first - PAGE);
byId("next").onclick = () => show(first + PAGE);
byId("ignored").onclick = () => {
  byId("filter-type").value = hasRelevant ? "relevant" : "all";
  byId("filter-explainer").value = names.explainer.includes("annotation") ? names.explainer.indexOf("annotation") : "all";
  byId("sort").value = "aopc_comp 1";
  filter();
};
byId("scale").onchange = (event) => { document.body.dataset.shown = event.target.value; };
document.body.dataset.shown = byId("scale").value;
filter();
