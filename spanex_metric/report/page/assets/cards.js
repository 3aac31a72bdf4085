// A card is one pair of texts, with every model and source of spans. Users' text only reaches the page as text nodes.

const { cards, instances, rows, lists, names, typesInOrder, colours, relevant } = JSON.parse(byId("data").textContent);
const PAIRS_UNFOLDED = 5;
const SENTENCES_OF_A_RANKING = 3;
const SCORES = { aopc_comp: "comprehensiveness", aopc_comp_per_word: "comp. per word", aopc_suff: "sufficiency" };

const nameOf = (column, row) => names[column][rows[column][row]];
const cardOf = (row) => instances.card[rows.instance[row]];
const rowsOfCard = cards.key.map(() => []);
rows.instance.forEach((_, row) => rowsOfCard[cardOf(row)].push(row));

function element(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

const distinct = (values) => [...new Set(values)];
const joined = (parts, separator = " · ") => parts.filter(Boolean).join(separator);
const withMinus = (text) => text.replace(/^-(?=[0.]*$)/, "").replace("-", "−");
const scoreText = (value, digits = 3) => (value === null ? "none" : withMinus((value / 1e4).toFixed(digits)));
const synergyText = (value) => (value === null ? "none" : `${value < 0 ? "−" : "+"}${(Math.abs(value) / 100).toFixed(2)}`);
const rowScore = (score, row) => `${SCORES[score]} ${scoreText(rows[score][row], score.endsWith("per_word") ? 4 : 3)}`;

function inGroups(numbers, size) {
  return Array.from({ length: numbers.length / size }, (_, index) => numbers.slice(size * index, size * (index + 1)));
}

// Offsets are in code points. A span that is absent is empty.
function pairsOf(row) {
  const [numbers, scores] = lists[rows.list[row]];
  const tested = new Map(inGroups(rows.synergy[row], 8).map((each) => [each.slice(0, 5).join(), each.slice(5)]));
  return inGroups(numbers, 8).map(([type, level, ...places], index) => ({
    pick: `${row}.${index}`,
    type,
    level,
    spans: [0, 1].map((side) => ({ start: places[2 * side], end: places[2 * side + 1], part: places[4 + side] })),
    score: scores[index],
    strength: scores.length ? 6 + 40 * (1 - index / scores.length) ** 2 : 22,
    synergy: tested.get([...places.slice(0, 4), type].join()),
  }));
}

function sourceOf(row) {
  const [explainer, annotator] = [nameOf("explainer", row), nameOf("annotator", row)];
  const name = explainer === "annotation" && annotator ? `annotator ${annotator}` : joined([explainer, annotator], " ");
  const copies = distinct(rowsOfCard[cardOf(row)].map((each) => rows.instance[each]));
  const copy = rows.instance[row];
  return copies.length > 1 ? `${name}, copy ${copies.indexOf(copy) + 1}${instances.id[copy] && ` (${instances.id[copy]})`}` : name;
}

function kindOf(row) {
  if (rows.ranked[row]) return "ranking";
  return joined([nameOf("type", row), nameOf("level", row) && `${nameOf("level", row)} level`], ", ") || "spans";
}

// Each card has at most one pick in the address: a row, and perhaps one of its pairs.
function pick(value, control) {
  const card = cardOf(parseInt(value));
  const others = itemsOf("picks").filter((each) => cardOf(parseInt(each)) !== card);
  change({ picks: [...others, value].join(), place: "instances" }, control);
}

function choice(id, isPressed, value, ...children) {
  const button = element("button", { id, "aria-pressed": isPressed }, ...children);
  button.onclick = () => pick(value, button);
  return button;
}

function marked(text, pair) {
  return element("mark", { style: `--colour: ${colours[pair.type]}` }, text);
}

// Where spans overlap, the shortest shows. Once a pair is chosen, it alone is marked.
function markedPieces(characters, from, to, spans, chosen) {
  const inside = spans.flatMap(({ start, end }) => [start, end]).filter((cut) => from < cut && cut < to);
  const cuts = distinct([from, to, ...inside]).sort((one, other) => one - other);
  return cuts.slice(1).map((end, index) => {
    const piece = characters.slice(cuts[index], end).join("");
    const pair = spans.find((span) => span.start <= cuts[index] && end <= span.end)?.pair;
    if (!pair) return piece;
    const mark = marked(piece, pair);
    if (chosen) mark.className = "chosen";
    else mark.style.setProperty("--strength", `${pair.strength}%`);
    mark.onclick = () => pick(chosen ? String(parseInt(pair.pick)) : pair.pick);
    return mark;
  });
}

// Of a long text, the marked and the highest-ranked sentences show. `starts` are those of all its sentences.
function markedText(characters, part, pairs, chosen, starts, name) {
  const spans = (chosen ? [chosen] : pairs).flatMap((pair) => pair.spans.map((span) => ({ ...span, pair })))
    .filter((span) => span.part === part && span.start < span.end);
  const overlaps = (span, number) => starts[number] < span.end && span.start < (starts[number + 1] ?? Infinity);
  const sentencesOf = (span) => [...starts.keys()].filter((number) => overlaps(span, number));
  const isRanked = (span) => span.pair.score !== undefined;
  const ranked = distinct(spans.filter(isRanked).flatMap(sentencesOf));
  const others = spans.filter((span) => !isRanked(span)).flatMap(sentencesOf);
  const shown = new Set([...ranked.slice(0, SENTENCES_OF_A_RANKING), ...others]);
  spans.sort((one, other) => one.end - one.start - (other.end - other.start));
  if (starts.length < 2) return element("p", { class: "text" }, ...markedPieces(characters, 0, characters.length, spans, chosen));

  const firsts = starts.map((_, number) => number).filter((number) => !number || shown.has(number) !== shown.has(number - 1));
  return element("div", { class: "text" }, ...firsts.map((first, index) => {
    const next = firsts[index + 1] ?? starts.length;
    const stretch = element("p", {}, ...markedPieces(characters, starts[first], starts[next] ?? characters.length, spans, chosen));
    const summary = element("summary", {}, `${next - first} more sentence${next - first === 1 ? "" : "s"}`);
    return shown.has(first) ? stretch : element("details", { id: `text-${name}-${first}` }, summary, stretch);
  }));
}

function pairItem(pair, texts, isChosen) {
  const quotes = pair.spans.filter(({ start, end }) => start < end).map(({ start, end, part }) => texts[part].slice(start, end).join(""));
  const spans = quotes.flatMap((quote, index) => [index ? " ↔ " : "", element("bdi", {}, marked(quote, pair))]);
  const [judged, own, controls] = pair.synergy ?? [];
  const about = joined([
    names.type[pair.type],
    pair.score !== undefined && `score ${withMinus(String(pair.score))}`,
    pair.synergy && `synergy ${synergyText(own)} on ${names.class[judged]} (controls ${synergyText(controls)})`,
  ]);
  const value = isChosen ? String(parseInt(pair.pick)) : pair.pick;
  const content = [element("span", {}, ...spans), " ", element("span", { class: "about" }, about)];
  return element("li", {}, choice(`pair-${pair.pick}`, isChosen, value, ...content));
}

function explanation(row, texts, picked, sortedBy) {
  const [, , total] = lists[rows.list[row]];
  const items = pairsOf(row).map((pair) => pairItem(pair, texts, pair.pick === picked));
  const size = rows.ranked[row]
    ? `${items.length < total ? `the top ${items.length} of ${total}` : `of ${total}`}; scores are means over its curve`
    : `· ${rows.words[row]} word${rows.words[row] === 1 ? "" : "s"}`;
  const scores = Object.keys(SCORES).flatMap((score, index) => [
    index ? " · " : "", element("span", { class: score === sortedBy ? "sorted" : "" }, rowScore(score, row))]);
  const title = element("span", {}, element("strong", {}, kindOf(row)), ` ${joined([size, rows.truncated[row] && "cut by truncation"])}`);
  const unfolded = items.length > PAIRS_UNFOLDED + 1 ? PAIRS_UNFOLDED : items.length;
  const list = (some) => element("ul", { class: "pairs" }, ...some);
  const rest = element("details", { id: `more-${row}` }, element("summary", {}, `${items.length - unfolded} more`), list(items.slice(unfolded)));
  return element("div", { class: "explanation" }, element("h4", {}, title, " ", element("span", { class: "scores" }, ...scores)),
    list(items.slice(0, unfolded)), unfolded < items.length ? rest : "");
}

function prediction(row) {
  const [predicted, target] = [nameOf("predicted", row), nameOf("target", row)];
  const p = `${target === predicted ? "p" : `p of ${target}`} ${scoreText(rows.target_probability[row])}`;
  return `${nameOf("model", row)}: ${predicted}${rows.correct[row] === 0 ? " (wrong)" : ""}, ${p}`;
}

// `choices` are rows, each the first of a model or a source.
function chooser(title, choices, labelOf, isCurrent) {
  const buttons = choices.map((row) => choice(`${title}-${row}`, isCurrent(row), String(row), labelOf(row)));
  return element("p", { class: "choices", role: "group", "aria-label": title },
    element("span", { class: "about" }, title), " ", ...(choices.length > 1 ? buttons : choices.map(labelOf)));
}

// `sortedRow` is the explanation that gave the card its place, by the score `sortedBy`.
function card(sortedRow, sortedBy) {
  const number = cardOf(sortedRow);
  const [own, texts] = [rowsOfCard[number], cards.texts[number].map((text) => Array.from(text))];
  const picked = itemsOf("picks").find((each) => own.includes(parseInt(each)));
  const current = picked ? parseInt(picked) : sortedRow;

  const sources = new Map(own.map((row) => [row, sourceOf(row)]));
  const firstWith = (model, source) => own.find((row) => rows.model[row] === model && sources.get(row) === source);
  const hasModel = (row) => rows.model[row] === rows.model[current];
  const hasSource = (row) => sources.get(row) === sources.get(current);
  const models = distinct(own.map((row) => rows.model[row]))
    .map((model) => firstWith(model, sources.get(current)) ?? own.find((row) => rows.model[row] === model));
  const tabs = distinct(own.filter(hasModel).map((row) => sources.get(row))).map((source) => firstWith(rows.model[current], source));
  const shown = own.filter((row) => hasModel(row) && hasSource(row));
  const pairs = shown.flatMap(pairsOf);

  const ids = joined(distinct(own.map((row) => instances.id[rows.instance[row]])), ", ");
  const labels = joined(distinct(own.map((row) => nameOf("label", row))), ", ");
  const origin = joined([sourceOf(sortedRow), kindOf(sortedRow), names.model.length > 1 && nameOf("model", sortedRow)], ", ");
  const href = hashOf({ place: "instances", instance: cards.key[number], picks: picked ?? String(current) });
  return element("article", { class: "card" },
    element("h3", {}, element("a", { href }, ids || "Link"),
      labels && ` · gold ${labels}`, " · ", element("span", { class: "sorted" }, rowScore(sortedBy, sortedRow)),
      element("span", { class: "about" }, ` (${origin})`)),
    ...texts.map((characters, part) => markedText(characters, part, pairs, pairs.find((pair) => pair.pick === picked), part ? [] : cards.sentences[number], `${number}`)),
    chooser("Model", models, prediction, hasModel),
    chooser("Spans", tabs, sourceOf, hasSource),
    ...shown.map((row) => explanation(row, texts, picked, row === sortedRow && sortedBy)));
}
