// Keys for the pages on which people grade. Each key presses the control that names it in data-key.

/**
 * On a layout with other letters, such as Cyrillic, a key counts as the Latin one in its place.
 * @param {KeyboardEvent} event
 * @returns {HTMLElement | null}
 */
function controlFor(event) {
  const place = /^(?:Key|Digit)(.)$/.exec(event.code)?.[1];
  const key = /^[a-z0-9]+$/i.test(event.key) ? event.key : place;
  return key ? document.querySelector(`[data-key="${key.toLowerCase()}"]`) : null;
}

let digits = "";
let waiting = 0;

/** @param {string} digit of a level. One that may be the start of another, as 1 is of 10, waits a moment. */
function typeDigit(digit) {
  clearTimeout(waiting);
  digits += digit;
  const level = document.querySelector(`[data-key="${digits}"]`);
  const mayGoOn = document.querySelectorAll(`[data-key^="${digits}"]`).length > 1;
  const press = () => {
    digits = "";
    if (level instanceof HTMLElement) level.click();
  };
  if (mayGoOn) waiting = setTimeout(press, 800);
  else press();
}

document.addEventListener("keydown", (event) => {
  // A key that is held down must not label the answers that follow.
  if (event.repeat || event.isComposing || event.ctrlKey || event.metaKey || event.altKey) return;
  const target = event.target;
  if (target instanceof HTMLElement && target.matches("select, input:not([type=radio])")) {
    if (target.matches("[data-key]") && (event.key === "Enter" || event.key === "Escape")) target.blur();
    return;
  }
  if (target instanceof HTMLInputElement && event.key.startsWith("Arrow")) return;
  const control = controlFor(event);
  if (!control) return;
  event.preventDefault();
  if (/^\d$/.test(control.dataset.key ?? "")) return typeDigit(control.dataset.key ?? "");
  if (!(control instanceof HTMLInputElement)) control.click();
  else if (control.type === "radio") control.checked = !control.checked;
  else control.focus();
});

// A second press, before the next page has come, would grade the same answer twice.
let sent = false;
document.addEventListener("submit", (event) => {
  if (!(event.target instanceof HTMLElement) || !event.target.matches("[data-once]")) return;
  if (sent) event.preventDefault();
  sent = true;
});

// The second click or key of a double press may land on the next page, whose answer nobody has read.
document.querySelector("#ballot .options")?.addEventListener("click", (event) => {
  const isKey = !(event instanceof MouseEvent) || event.detail === 0;
  if (Date.now() - Number(sessionStorage.getItem("voted")) < (isKey ? 300 : 500)) event.preventDefault();
  else sessionStorage.setItem("voted", String(Date.now()));
});
window.addEventListener("pageshow", (event) => {
  if (event.persisted) sent = false;
});

export {};
