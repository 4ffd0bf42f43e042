// The marking page. Each field saves by itself, and the focus moves only when the marker moves it.

const page = document.querySelector("main").dataset.page;
const cards = [...document.querySelectorAll("section")];
const fields = [...document.querySelectorAll("[data-column]")];
const seen = new Map(fields.map((field) => [field, textOf(field)])); // as the store last had it
const unsaved = new Set(); // the fields that the store does not have yet
const problems = new Map(); // the line of the red banner for each field that could not be saved
let queue = Promise.resolve(); // Entries reach the server in the order that they were made.

function textOf(field) {
  if (field.type === "checkbox") return field.checked ? "yes" : "";
  return field.value;
}

function save(field) {
  clearTimeout(field.timer);
  unsaved.add(field);
  queue = queue
    .then(() => send(field))
    .catch(() => showProblem(field, "facelab mark did not answer. Is it still running?"));
}

async function send(field) {
  if (!unsaved.has(field)) return;
  const card = field.closest("section");
  const text = textOf(field);
  const { column, answer } = field.dataset;
  const request = { key: card.dataset.key, page, column, text, seen: seen.get(field), answer };
  const options = { method: "POST", body: JSON.stringify(request) };
  const response = await fetch("", options);
  if (!response.ok) return showProblem(field, await response.text());

  const reply = await response.json();
  if (reply.conflict) return showConflict(field, reply.value);
  seen.set(field, reply.value);
  if (textOf(field) === text) unsaved.delete(field);
  clearProblem(field);
  card.dataset.task = reply.task;
  if (field.name === "mark") card.dataset.confirms = "";
  showStatus(card);
  for (const count of document.querySelectorAll("[data-count-of]")) {
    const left = reply.left[count.dataset.countOf];
    count.textContent = left ? ` (${left} to do)` : "";
  }
}

function showStatus(card) {
  const output = card.querySelector("output");
  const hasProblem = [...problems.keys()].some((field) => card.contains(field));
  output.value = hasProblem ? "Not saved" : card.dataset.task || "Saved";
  output.className = output.value === "Saved" ? "good" : "bad";
}

function button(textContent, onclick) {
  return Object.assign(document.createElement("button"), { textContent, onclick });
}

function showProblem(field, text, ...buttons) {
  clearProblem(field);
  const card = field.closest("section");
  const line = document.createElement("p");
  line.append(`Not saved, for ${card.ariaLabel}. ${text}`, ...buttons, button("Go there", () => visit(card)));
  document.getElementById("unsaved").append(line);
  problems.set(field, line);
  showStatus(card);
}

function clearProblem(field) {
  problems.get(field)?.remove();
  problems.delete(field);
}

function showConflict(field, theirs) {
  const usePages = () => {
    seen.set(field, theirs);
    save(field);
  };
  const keepOther = () => {
    field.value = theirs;
    usePages();
  };
  const text = `This page has "${textOf(field)}", but "${theirs}" has been entered elsewhere since it was loaded.`;
  showProblem(field, text, button("Keep the other", keepOther), button("Use this page's", usePages));
}

function visit(card) {
  card.scrollIntoView();
  const mark = card.querySelector("input");
  mark.focus({ preventScroll: true });
  mark.select();
}

function isLeftToDo(card) {
  const isBeingSaved = [...unsaved].some((field) => card.contains(field));
  return card.dataset.task !== "" && !isBeingSaved;
}

/** Enter always moves on, even from a mistyped mark, since the next keys are for the next student. */
function finish(card) {
  const mark = card.querySelector("input");
  if (card.dataset.confirms && !unsaved.has(mark)) {
    // This mark needed a look, and Enter keeps it. The placeholder is the automatic one.
    mark.value ||= mark.placeholder;
    unsaved.add(mark);
  }
  for (const field of unsaved) {
    if (card.contains(field)) save(field);
  }
  const place = cards.indexOf(card);
  const others = [...cards.slice(place + 1), ...cards.slice(0, place)];
  const next = others.find(isLeftToDo) ?? cards[place + 1];
  if (next) visit(next);
  else document.activeElement.blur();
}

for (const field of fields) {
  field.oninput = () => {
    unsaved.add(field);
    // A mark waits until it is whole. Otherwise the 31 of a mistyped 315 would be saved.
    if (field.name !== "comment") return;
    clearTimeout(field.timer);
    field.timer = setTimeout(() => save(field), 300);
  };
  field.onchange = () => save(field);
}

cards.forEach((card, place) => {
  card.querySelector("form").onkeydown = (event) => {
    const step = event.altKey ? { ArrowDown: 1, ArrowUp: -1 }[event.key] : undefined;
    if (step) {
      event.preventDefault();
      visit(cards[place + step] ?? card);
    } else if (event.key === "Enter" && !event.shiftKey && !event.isComposing) {
      event.preventDefault();
      finish(card);
    }
  };
});

addEventListener("beforeunload", (event) => {
  unsaved.forEach(save);
  if (unsaved.size > 0) event.preventDefault();
});

const first = cards.find(isLeftToDo);
if (first) visit(first);
