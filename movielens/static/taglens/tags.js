// Sends tag forms without leaving the page. Actions are saved one at a time, in order. Until one is saved, its chip
// is dimmed and shows what was asked for. No chip is ever removed or resized, so nothing moves under the pointer.

const TIMEOUT_MS = 30_000;
// A button's first class is the verb that it sends. Once that is done, it sends the opposite.
const OPPOSITE = { up: "clear", down: "clear", adopt: "remove", accept: "remove", remove: "undo", "turn-down": "restore" };
const ADDING = ["adopt", "accept", "undo"];
const LABELS = {
  remove: "Remove your tag",
  undo: "Undo removing",
  "turn-down": "Turn down the suggestion",
  restore: "Undo turning down",
};
const [failure, retry, dismiss, progress, saved] = ["failure", "retry", "dismiss", "progress", "saved"].map((id) =>
  document.getElementById(id),
);

const removed = new Set(); // the subjects that were removed on this page
let unsaved = []; // oldest first
let failed = []; // until they are sent again or dismissed
let destination = null; // the link or button that waits for the unsaved actions
let signInUrl = null;
let hasSession = false; // whether an action of the current queue was saved, which proves that we are signed in

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.matches("[data-in-place]")) return;
  event.preventDefault();
  send(form.elements.tags ? typedAction(form) : buttonAction(form, event.submitter));
});

retry.addEventListener("click", () => {
  // Typed tags are back in their box.
  failed.find((action) => action.box)?.box.form.requestSubmit();
  for (const action of failed.filter((each) => !each.box)) send({ ...action, sent: false });
});

dismiss.addEventListener("click", () => {
  failed = [];
  show();
});

// A link waits for unsaved actions, so that failures are seen and the next page is current. A second click doesn't wait.
document.addEventListener("click", (event) => {
  const target = event.target.closest("a[href], form:not([data-in-place]) button");
  const opensElsewhere = event.ctrlKey || event.metaKey || event.shiftKey;
  if (!target || !unsaved.length || target === destination || opensElsewhere || event.defaultPrevented) return;
  event.preventDefault();
  destination = target;
  processQueue();
});

// Going back or closing the tab can't be delayed, so send the rest at once, as keepalive requests.
addEventListener("beforeunload", sendQueued);
addEventListener("pagehide", sendQueued);

// A failed action would be lost with the page, so the browser asks before leaving.
addEventListener("beforeunload", (event) => {
  if (failed.length) event.preventDefault();
});

function typedAction(form) {
  const action = { url: form.action, body: new URLSearchParams(new FormData(form)), box: form.elements.tags };
  action.name = action.box.value;
  action.box.value = "";
  return { ...action, subject: Symbol() };
}

function buttonAction(form, button) {
  const kind = button.classList[0];
  const looksDone = button.dataset.asked ? button.dataset.asked === "true" : !button.value.startsWith(kind);
  let verb = looksDone ? OPPOSITE[kind] : kind;
  // The plus undoes a removal made on this page, since that may have left nothing to adopt.
  if (verb === "remove") removed.add(subjectOf(button));
  if (verb === "adopt" && removed.has(subjectOf(button))) verb = "undo";
  const body = new URLSearchParams([...new FormData(form), ["act", `${verb}:${tagOf(button)}`]]);
  return { url: form.action, body, subject: subjectOf(button), verb, name: nameOf(button) };
}

const tagOf = (button) => button.value.split(":")[1];
const nameOf = (button) => button.closest(".chip").querySelector("a, bdi").textContent;

// What a button changes: the member's thumb on a movie's tag, or whether that tag is theirs.
function subjectOf(button) {
  const what = button.matches(".up, .down") ? "thumb" : "own";
  return `${button.closest("[id^=movie-]").id} ${tagOf(button)} ${what}`;
}

// Whether the button is in its pressed state once `verb` has been applied to its subject.
function isDone(button, verb) {
  if (button.matches(".adopt")) return ADDING.includes(verb);
  if (button.matches(".remove")) return !ADDING.includes(verb);
  return button.matches(`.${verb}`);
}

function send(action) {
  // A new action replaces any unsent one on the same subject.
  unsaved = [...unsaved.filter((other) => other.sent || other.subject !== action.subject), action];
  failed = failed.filter((other) => (action.box ? !other.box : other.subject !== action.subject));
  saved.textContent = "";
  processQueue();
}

function processQueue() {
  // Without a session, actions that were sent together would each be kept in a new one, and all but one lost.
  const hurry = destination && hasSession;
  for (const action of hurry ? unsaved : unsaved.slice(0, 1)) {
    if (!action.sent && unsaved.find((other) => other.subject === action.subject) === action) save(action);
  }
  show();
  if (unsaved.length) return;
  const target = destination;
  destination = null;
  if (signInUrl) location.assign(signInUrl);
  else target?.click();
  signInUrl = null;
  hasSession = false;
}

function sendQueued() {
  for (const action of unsaved.filter((each) => !each.sent)) {
    action.body.set("leaving", "1");
    save(action);
  }
}

function show() {
  for (const chip of document.querySelectorAll(".chip")) {
    const buttons = [...chip.querySelectorAll("button")];
    for (const button of buttons) {
      const action = unsaved.findLast((each) => each.subject === subjectOf(button));
      if (action) button.dataset.asked = isDone(button, action.verb);
      else delete button.dataset.asked;
    }
    chip.ariaBusy = buttons.some((button) => button.dataset.asked) ? "true" : null;
    chip.classList.toggle("failed", failed.some((action) => buttons.map(subjectOf).includes(action.subject)));
  }
  showFailures();
  const typed = unsaved.filter((action) => action.box).map((action) => action.name);
  const adding = typed.length ? `Adding ${typed.join(", ")}…` : "";
  progress.textContent = destination && unsaved.length ? "Saving your changes first…" : adding;
}

function showFailures() {
  const names = [...new Set(failed.map(({ name }) => `“${name.length > 40 ? `${name.slice(0, 40)}…` : name}”`))];
  const more = names.length > 4 ? ` and ${names.length - 4} more` : "";
  const causes = [...new Set(failed.map((action) => action.cause))].join(" ");
  const text = failed.length ? `Not saved: ${names.slice(0, 4).join(", ")}${more}. ${causes}` : "";
  const alert = failure.querySelector("[role=alert]");
  failure.hidden = !text;
  if (alert.textContent !== text) alert.textContent = text; // or a screen reader would repeat it
}

async function save(action) {
  action.sent = true;
  // Signing in from another tab changes the token. The form's `owner` keeps it to the same member.
  action.body.set("csrfmiddlewaretoken", document.cookie.match(/\bcsrftoken=(\w+)/)?.[1] ?? "");
  try {
    const response = await post(action);
    if (response.status === 401) {
      // The site keeps the action, and saves it once the member has signed in again.
      signInUrl = response.headers.get("Location");
    } else {
      markSaved(action);
      addOwnTags(await response.text());
      saved.textContent = "Saved.";
      hasSession = true;
    }
  } catch (error) {
    fail(action, error.message);
  }
  unsaved = unsaved.filter((other) => other !== action);
  processQueue();
}

function fail(action, cause) {
  destination = null;
  const isReplaced = unsaved.findLast((other) => other.subject === action.subject) !== action;
  if (!isReplaced) failed.push({ ...action, cause });
  if (action.box) action.box.value = [action.name, action.box.value].filter(Boolean).join(", ");
}

async function post({ url, body }) {
  const response = await fetch(url, {
    method: "POST",
    body,
    headers: { "X-Requested-With": "fetch" },
    keepalive: true,
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch(() => {
    throw new Error("The site can’t be reached. Check your connection and try again.");
  });
  if (response.ok || response.status === 401) return response;
  const isMessage = response.headers.get("Content-Type")?.startsWith("text/plain");
  if (isMessage) throw new Error(await response.text());
  const isDown = response.status > 500; // such as a proxy's 502
  throw new Error(isDown ? "The site is unavailable just now. Try again in a minute." : "Reload the page and try again.");
}

function markSaved({ subject, verb }) {
  for (const button of document.querySelectorAll(".chip button")) {
    if (subjectOf(button) !== subject) continue;
    const kind = button.classList[0];
    const next = isDone(button, verb) ? OPPOSITE[kind] : kind;
    button.value = `${next}:${tagOf(button)}`;
    if (button.ariaPressed) button.ariaPressed = next !== kind;
    else Object.assign(button, { title: LABELS[next], ariaLabel: `${LABELS[next]}: ${nameOf(button)}` });
  }
}

// Only a movie's own page lists them at once. In a list of movies they would push the next movie down.
function addOwnTags(html) {
  const list = document.querySelector("#your-tags ul");
  if (!list) return;
  // The list first grows into the padding below it. Past that, scrolling keeps what is under the pointer in place.
  const section = list.closest("section");
  Object.assign(section.style, { minHeight: `${section.getBoundingClientRect().height}px`, paddingBottom: 0 });
  const below = document.querySelector(":is(.synopsis, .picks, footer):hover");
  const top = below?.getBoundingClientRect().top;
  for (const chip of new DOMParser().parseFromString(html, "text/html").querySelectorAll(".chip")) {
    if (!document.getElementById(chip.id)) list.append(chip);
    markSaved({ subject: subjectOf(document.getElementById(chip.id).querySelector(".remove")), verb: "adopt" });
  }
  if (below) scrollBy(0, below.getBoundingClientRect().top - top);
}
