/** @typedef {{ id: string, kind: string, text: string, citation: string, ts: ?string, remark: string, told: boolean, logged: boolean }} Fact */
/** @typedef {{ id: string, tool: string, branch: string, ended: ?string, ending: string, label: string }} Session */
/** @typedef {{ speaker: string, cited: boolean, text: string }} Turn */
/** @typedef {{ project: string, made: string, note: string, used: number, budget: number }} Told */

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {Told & { sessions: Session[], facts: Fact[], turns: Record<string, Turn[]> }} */
const data = JSON.parse(byId("data").textContent ?? "");
const filter = /** @type {HTMLInputElement} */ (byId("filter"));
/** @type {Record<string, string>} */
const KINDS = { rule: "Rule", correction: "Correction", dead_end: "Dead end", decision: "Decision" };
const chosen = { kind: "", session: "" };

/** Strings become text nodes, so nothing from a transcript is ever read as markup.
 * @param {string} tag @param {string} classes @param {...(Node | string)} children */
function make(tag, classes, ...children) {
  const element = document.createElement(tag);
  element.className = classes;
  element.append(...children);
  return element;
}

/** @param {() => void} act @param {...(Node | string)} children */
function button(act, ...children) {
  const element = make("button", "", ...children);
  element.addEventListener("click", act);
  return element;
}

const DAY = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
/** @param {?string} time */
const day = (time) => (time ? DAY.format(new Date(time)) : "");
/** @param {number} number @param {string} noun */
const count = (number, noun) => `${number.toLocaleString()} ${noun}${number === 1 ? "" : "s"}`;

/** A button that chooses one value, or lets go of it.
 * @param {"kind" | "session"} what @param {string} value @param {...(Node | string)} children */
function toggle(what, value, ...children) {
  const element = button(
    () => {
      chosen[what] = chosen[what] === value ? "" : value;
      for (const other of document.querySelectorAll(`[data-what=${what}]`)) {
        other.ariaPressed = String(other === element && chosen[what] !== "");
      }
      narrow();
    },
    ...children,
  );
  element.dataset.what = what;
  element.ariaPressed = "false";
  return element;
}

function showNote() {
  document.title = `${data.project} · handoff`;
  byId("project").append(data.project);
  byId("totals").append(
    `${count(data.sessions.length, "session")} · ${count(data.facts.length, "fact")} · as of ${day(data.made)}`,
  );
  byId("used").style.width = `${(100 * data.used) / data.budget}%`;
  byId("budget").append(`${data.used.toLocaleString()} of ${data.budget.toLocaleString()} characters`);
  for (const line of data.note.split(/(?<=\n)/)) {
    byId("note").append(make("span", line[0] === "#" ? "heading" : line[0] === ">" ? "aside" : "", line));
  }
}

function showSessions() {
  const times = data.sessions.map((session) => Date.parse(session.ended ?? data.made));
  const first = times.reduce((a, b) => Math.min(a, b), Infinity);
  const span = times.reduce((a, b) => Math.max(a, b), 0) - first || 1;
  /** @type {Map<string, HTMLElement>} */
  const tracks = new Map();
  data.sessions.forEach((session, index) => {
    const isCut = session.ending !== "finished";
    const track = tracks.get(session.tool) ?? make("div", "track");
    if (!tracks.has(session.tool)) byId("lanes").append(make("div", "lane", make("span", "quiet", session.tool), track));
    tracks.set(session.tool, track);
    const dot = track.appendChild(make("span", isCut ? "dot cut" : "dot"));
    dot.style.left = `${(100 * (times[index] - first)) / span}%`;
    dot.title = `${day(session.ended)}: ${session.label}`;
    const cells = [
      make("span", "quiet tool", session.tool),
      make("span", "label", session.label),
      make("span", "quiet cut", isCut ? session.ending : ""),
      make("span", "quiet branch", session.branch),
      make("span", "quiet", day(session.ended)),
    ];
    byId("sessions").append(make("li", "", toggle("session", session.id, ...cells)));
  });
}

/** @param {string} command */
function copier(command) {
  const state = make("span", "quiet", " copy");
  const copy = () =>
    navigator.clipboard.writeText(command).then(
      () => state.replaceChildren(" copied"),
      () => state.replaceChildren(" (the browser refused to copy)"),
    );
  return button(copy, command, state);
}

/** @param {Fact} fact */
function open(fact) {
  byId("detail-title").replaceChildren(`${KINDS[fact.kind]} · ${fact.citation}`);
  const commands = [
    `handoff show ${fact.citation}`,
    ...(fact.logged ? [] : [`handoff keep ${fact.id}`, `handoff forget ${fact.id}`]),
  ];
  byId("commands").replaceChildren(...commands.map(copier));
  const turns = data.turns[fact.citation] ?? [{ speaker: "Notebook", cited: true, text: fact.text }];
  const row = (/** @type {Turn} */ turn) =>
    make("li", turn.cited ? "cited" : "", make("div", "quiet", turn.speaker), make("pre", "", turn.text));
  byId("turns").replaceChildren(...turns.map(row));
  /** @type {HTMLDialogElement} */ (byId("detail")).showModal();
}

/** @param {string} text */
const withCode = (text) => text.split("`").map((piece, index) => (index % 2 ? make("code", "", piece) : piece));

const rows = data.facts.map((fact) => {
  const about = [fact.citation, day(fact.ts), fact.remark, fact.told ? "in the next note" : ""].filter(Boolean).join(" · ");
  const body = make("span", "body", make("span", "", ...withCode(fact.text)), make("span", "quiet", about));
  const element = make(
    "li",
    "",
    button(() => open(fact), make("span", `kind ${fact.kind}`, KINDS[fact.kind]), body),
  );
  return { fact, element: byId("facts").appendChild(element), words: `${fact.text} ${fact.citation} ${fact.id}`.toLowerCase() };
});

function narrow() {
  const wanted = filter.value.toLowerCase().split(/\s+/);
  for (const { fact, element, words } of rows) {
    const isChosen = [fact.kind, ""].includes(chosen.kind) && fact.citation.startsWith(chosen.session);
    element.hidden = !(isChosen && wanted.every((word) => words.includes(word)));
  }
  byId("empty").hidden = rows.some((row) => !row.element.hidden);
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  const focus = document.activeElement;
  const list = focus === filter ? byId("facts") : focus?.closest("#facts, #sessions");
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.key === "/" && focus !== filter) {
    filter.focus();
  } else if (list && step) {
    const items = /** @type {HTMLElement[]} */ ([...list.querySelectorAll("li:not([hidden]) > button")]);
    items[items.indexOf(/** @type {HTMLElement} */ (focus)) + step]?.focus();
  } else {
    return;
  }
  event.preventDefault();
}

showNote();
showSessions();
for (const [kind, name] of Object.entries(KINDS)) {
  const total = data.facts.filter((fact) => fact.kind === kind).length;
  if (total) byId("kinds").append(toggle("kind", kind, `${name}s `, make("span", "quiet", String(total))));
}
narrow();
filter.addEventListener("input", narrow);
document.addEventListener("keydown", onKey);
byId("theme").addEventListener("click", () => {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
});
