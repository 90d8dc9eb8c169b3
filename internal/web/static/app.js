// What pages do beyond their markup: they follow changes, filter in place and take keys.
// Each works without it. An element with data-part and an id is replaced when the server's differs.

/** @type {Map<string, string>} each part as the server last sent it */
const sent = new Map([...document.querySelectorAll("[data-part]")].map((part) => [part.id, part.outerHTML]));
let latest = 0;

/** @type {Map<string, string>} what has been chosen in each menu, by its name */
const chosen = new Map();
addEventListener("change", ({ target }) => {
  if (target instanceof HTMLSelectElement) chosen.set(target.name, target.value);
});

/** @param {string} text what keeps the page from being current, or "" */
function warn(text) {
  document.querySelector(".offline")?.remove();
  if (text) {
    const note = Object.assign(document.createElement("p"), { className: "cause fault offline", textContent: text });
    note.setAttribute("role", "alert");
    document.body.append(note);
  }
}

/**
 * Replaces a part, and keeps its folds, its choices and the focus as they were.
 * @param {Element} old
 * @param {Element} part
 */
function replace(old, part) {
  const focus = old.contains(document.activeElement) ? document.activeElement : null;
  const open = [...old.querySelectorAll("details[open] > summary")].map((summary) => summary.textContent);
  for (const fold of part.querySelectorAll("details")) {
    fold.open = open.includes(fold.firstElementChild?.textContent ?? "");
  }
  for (const select of part.querySelectorAll("select")) {
    select.value = chosen.get(select.name) ?? select.value;
  }
  old.replaceWith(part);
  const same = (/** @type {Element} */ e) => (focus?.id ? e.id === focus.id : e.outerHTML === focus?.outerHTML);
  const again = focus && [...part.querySelectorAll(focus.tagName)].find(same);
  if (again instanceof HTMLElement) again.focus({ preventScroll: true });
}

/** Brings the parts up to date with the page's address. */
async function refresh() {
  const turn = ++latest;
  let response, text;
  try {
    response = await fetch(location.href);
    text = await response.text();
  } catch {
    return warn("The server does not answer, so this page may be out of date.");
  }
  if (turn !== latest) return;
  if (response.status === 202) {
    setTimeout(() => turn === latest && refresh(), 300);
    return;
  }
  if (response.status === 401) return location.reload(); // the sign-in has expired, and its page leads back here
  const page = new DOMParser().parseFromString(text, "text/html");
  if (!response.ok) {
    return warn(`This page is out of date: ${page.querySelector(".cause")?.textContent ?? text}`);
  }
  warn("");
  for (const part of page.querySelectorAll("[data-part]")) {
    const old = document.getElementById(part.id);
    if (old && sent.get(part.id) !== part.outerHTML) {
      sent.set(part.id, part.outerHTML);
      replace(old, part);
    }
  }
  document.querySelector("[data-filter]")?.removeAttribute("aria-busy");
  highlight();
}

/** Follows a page that has data-poll, but not while someone selects its text or makes a choice. */
function poll() {
  const pause = document.querySelector("[data-poll]")?.getAttribute("data-poll");
  if (!pause) return;
  setTimeout(async () => {
    const busy = getSelection()?.toString() || document.activeElement?.matches("[data-part] select");
    if (!document.hidden && !busy) await refresh();
    poll();
  }, Number(pause));
}

/** Marks the words that were searched for. */
function highlight() {
  const results = document.querySelector("#results .glances");
  if (!results || !CSS.highlights) return;
  const words = (new URLSearchParams(location.search).get("q") ?? "").split(/[\s"]+/).filter(Boolean);
  const pattern = new RegExp(words.map((word) => word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&")).join("|"), "giu");
  const ranges = [];
  const texts = document.createTreeWalker(results, NodeFilter.SHOW_TEXT);
  for (let node; words.length > 0 && (node = texts.nextNode()); ) {
    for (const { 0: word, index } of (node.textContent ?? "").matchAll(pattern)) {
      ranges.push(new StaticRange({ startContainer: node, startOffset: index, endContainer: node, endOffset: index + word.length }));
    }
  }
  CSS.highlights.set("found", new Highlight(...ranges));
}

/** @param {HTMLFormElement} form */
function filterInPlace(form) {
  let timer = 0;
  let shown = location.search;
  let isTyping = false;
  // Back leads to the view before each choice, and before each burst of typing.
  addEventListener("popstate", () => location.search !== shown && location.reload());
  const apply = (typed = false) => {
    const filled = [...new FormData(form)].filter(([, value]) => value !== "");
    const address = `?${new URLSearchParams(filled.map(([name, value]) => [name, String(value)]))}#${form.id}`;
    if (typed && isTyping) history.replaceState(null, "", address);
    else history.pushState(null, "", address);
    [shown, isTyping] = [location.search, typed];
    form.setAttribute("aria-busy", "true");
    refresh();
  };
  form.addEventListener("input", (event) => {
    clearTimeout(timer);
    const typed = event instanceof InputEvent;
    timer = setTimeout(() => apply(typed), typed ? 200 : 0);
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    apply(true);
  });
}

/** @param {KeyboardEvent} event */
function takeKey(event) {
  const typing = event.target instanceof Element && event.target.matches("input:not([type=radio]), select, textarea");
  if (event.key === "Escape") document.querySelector(".menu[open]")?.removeAttribute("open");
  if (typing || event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented) return;
  /** @type {Element | null} */
  let target = null;
  if (event.key === "j" || event.key === "k") {
    const rows = [...document.querySelectorAll("[data-row]")];
    const at = rows.findIndex((row) => row === document.activeElement);
    target = rows[Math.max(0, at + (event.key === "j" ? 1 : -1))];
  } else if (event.key === "/") {
    target = document.querySelector("input[type=search]");
  } else if (event.key === "n" || event.key === "p") {
    target = document.querySelector(`.pager [rel=${event.key === "n" ? "next" : "prev"}]`);
    if (target instanceof HTMLElement) target.click();
  }
  if (target instanceof HTMLElement) {
    event.preventDefault();
    target.focus();
  }
}

/** @param {Event} event pointing at a legend's entry or at a line picks that line out */
function light(event) {
  const series = event.target instanceof Element ? event.target.closest(".trend [class^=series-]") : null;
  const lines = [...(series?.closest("figure")?.querySelectorAll(`.${series.classList[0]}`) ?? [])];
  for (const e of document.querySelectorAll(".trend [class^=series-]")) e.classList.toggle("lit", lines.includes(e));
}

const filters = document.querySelector("form[data-filter]");
if (filters instanceof HTMLFormElement) filterInPlace(filters);
document.querySelector(".upload")?.addEventListener("change", () => document.querySelector(".upload")?.closest("form")?.requestSubmit());
addEventListener("pageshow", (event) => event.persisted && refresh());
addEventListener("keydown", takeKey);
addEventListener("pointerover", light);
highlight();
poll();

export {};
