// The list of instances: filters, order and pages.

const PAGE_SIZE = 10;
const RELEVANT = "(relevant)";
const SORTS = {
  "": ["comprehensiveness, highest first", "aopc_comp", -1],
  ignored: ["comprehensiveness, lowest first: what the model ignores", "aopc_comp", 1],
  "per-word": ["comprehensiveness per word, highest first", "aopc_comp_per_word", -1],
  sufficient: ["sufficiency, lowest first", "aopc_suff", 1],
  insufficient: ["sufficiency, highest first", "aopc_suff", -1],
};

const isRelevant = names.label.map((label) => names.type.map((type) => Object.hasOwn(relevant, label) && relevant[label].includes(type)));
const OPTIONS = {
  task: names.task,
  label: names.label,
  prediction: rows.correct.some((value) => value !== null) ? ["wrong", "correct"] : [],
  type: [...(isRelevant.flat().includes(true) ? [RELEVANT] : []), ...typesInOrder],
  level: names.level,
  model: names.model,
  spans: names.explainer,
  sort: Object.keys(SORTS),
};
const NO_FILTERS = Object.fromEntries([...Object.keys(OPTIONS), "search", "instance", "page", "picks"].map((name) => [name, ""]));

// A value that this page does not have counts as none, in the control and in the list alike.
const chosen = (name) => (OPTIONS[name].length > 1 && OPTIONS[name].includes(view[name]) ? view[name] : "");
const codeOf = (filter, column = filter) => (chosen(filter) ? names[column].indexOf(chosen(filter)) : undefined);
const accepts = (wanted, value) => wanted === undefined || wanted === value;
const folded = (text) => text.normalize("NFC").toLowerCase();

let searchTexts;

function textFilter() {
  const words = folded(view.search ?? "").split(/\s+/).filter(Boolean);
  if (words.length && !searchTexts) {
    searchTexts = cards.texts.map((texts) => texts.join(" "));
    instances.id.forEach((id, instance) => { searchTexts[instances.card[instance]] += ` ${id}`; });
    searchTexts = searchTexts.map(folded);
  }
  return (card) => words.every((word) => searchTexts[card].includes(word));
}

function rowFilter() {
  const [task, label, model, explainer] = [codeOf("task"), codeOf("label"), codeOf("model"), codeOf("spans", "explainer")];
  const correct = { wrong: 0, correct: 1 }[chosen("prediction")];
  return (row) => accepts(task, rows.task[row]) && accepts(label, rows.label[row]) && accepts(model, rows.model[row])
    && accepts(explainer, rows.explainer[row]) && accepts(correct, rows.correct[row]);
}

// An explainer's list seldom has one type and level. It passes where anybody marked such a pair in those texts.
function kindFilter() {
  const [type, level, onlyRelevant] = [codeOf("type"), codeOf("level"), chosen("type") === RELEVANT];
  const fits = (label, ownType, ownLevel) => (onlyRelevant ? isRelevant[label][ownType] : accepts(type, ownType)) && accepts(level, ownLevel);
  const hasPair = (row) => lists[rows.list[row]][0].some((code, at, all) => at % 6 === 0 && fits(rows.label[row], code, all[at + 1]));
  const isMixed = (row) => rows.ranked[row] || (chosen("type") && !rows.type[row]) || (chosen("level") && !rows.level[row]);
  return (candidates, card) => {
    const exact = candidates.filter((row) => fits(rows.label[row], rows.type[row], rows.level[row]));
    if (exact.length) return exact;
    const mixed = candidates.filter(isMixed);
    return mixed.length && rowsOfCard[card].some(hasPair) ? mixed : [];
  };
}

// For each card that passes, the explanation that sorts first.
function matchingRows() {
  const [, score, sign] = SORTS[chosen("sort")];
  const rank = (row) => (rows[score][row] === null ? Number.MAX_SAFE_INTEGER : sign * rows[score][row]);
  const [hasText, passes, ofTheKind] = [textFilter(), rowFilter(), kindFilter()];
  const found = [];
  rowsOfCard.forEach((own, card) => {
    if (!hasText(card) || (view.instance && view.instance !== cards.key[card])) return;
    const candidates = ofTheKind(own.filter(passes), card);
    if (candidates.length) found.push(candidates.reduce((best, row) => (rank(row) < rank(best) ? row : best)));
  });
  return found.sort((one, other) => rank(one) - rank(other));
}

let pageShown = 1;

function drawList() {
  for (const name in OPTIONS) byId(`filter-${name}`).value = chosen(name);
  if (byId("filter-search").value !== (view.search ?? "")) byId("filter-search").value = view.search ?? "";
  for (const label of byId("filters").querySelectorAll("label")) label.classList.toggle("set", label.control.value !== "");
  byId("reset").disabled = !Object.keys(NO_FILTERS).some((name) => view[name]);
  byId("reset").textContent = view.instance ? "Show all instances" : "Reset";

  const matches = matchingRows();
  const pages = Math.max(1, Math.ceil(matches.length / PAGE_SIZE));
  pageShown = Math.min(Math.max(1, parseInt(view.page) || 1), pages);
  const [first, last] = [(pageShown - 1) * PAGE_SIZE, Math.min(pageShown * PAGE_SIZE, matches.length)];
  byId("cards").replaceChildren(...matches.slice(first, last).map((row) => card(row, SORTS[chosen("sort")][1])));
  const position = matches.length ? `${first + 1}–${last} of ${matches.length.toLocaleString("en")}` : "No match. Reset shows all.";
  for (const pager of document.querySelectorAll(".pager")) {
    pager.querySelector(".position").textContent = position;
    pager.firstElementChild.disabled = pageShown === 1;
    pager.lastElementChild.disabled = pageShown === pages;
  }
  byId("next-below").parentElement.hidden = pages === 1;
}

function setUpList() {
  const anew = { place: "instances", page: "", picks: "", instance: "" };
  for (const [name, values] of Object.entries(OPTIONS)) {
    const select = byId(`filter-${name}`);
    const labelOf = (value) => (name === "sort" ? SORTS[value][0] : value || "all");
    select.append(...distinct(["", ...values]).map((value) => new Option(labelOf(value), value)));
    select.parentElement.hidden = values.length < 2;
    select.onchange = () => change({ ...anew, [name]: select.value }, select);
  }
  const search = byId("filter-search");
  let isTyping = false; // One search is one step for Back, however many letters it has.
  search.onblur = () => { isTyping = false; };
  search.oninput = () => {
    change({ ...anew, search: search.value }, search, !isTyping || !view.search);
    isTyping = true;
  };
  byId("reset").onclick = () => change({ ...NO_FILTERS, place: "instances" }, search);
  for (const button of document.querySelectorAll("button[data-step]")) {
    button.onclick = () => {
      const above = byId(button.id.replace("below", "above"));
      change({ place: "instances", picks: "", page: String(pageShown + Number(button.dataset.step)) }, above);
      if (above !== button) above.scrollIntoView();
      if (above.disabled) above.parentElement.querySelector("button:enabled").focus({ preventScroll: true });
    };
  }
}
