// Sends tag forms without leaving the page. Acts are saved one at a time, in order. Until one is saved, its chip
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
let destination = null; // the link or button that waits for the unsaved acts
let signInUrl = null;
let sessionHolds = false; // an act among those in hand has been saved

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.matches("[data-in-place]")) return;
  event.preventDefault();
  send(form.elements.tags ? typedAct(form) : buttonAct(form, event.submitter));
});

retry.addEventListener("click", () => {
  // Typed tags are back in their box.
  failed.find((act) => act.box)?.box.form.requestSubmit();
  for (const act of failed.filter((each) => !each.box)) send({ ...act, sent: false });
});

dismiss.addEventListener("click", () => {
  failed = [];
  show();
});

// Leaving waits for what is unsaved, so that a failure is seen and the next page is up to date. A second click goes.
document.addEventListener("click", (event) => {
  const way = event.target.closest("a[href], form:not([data-in-place]) button");
  const opensElsewhere = event.ctrlKey || event.metaKey || event.shiftKey;
  if (!way || !unsaved.length || way === destination || opensElsewhere || event.defaultPrevented) return;
  event.preventDefault();
  destination = way;
  goOn();
});

// Back or a closed tab can't be made to wait. Requests outlive the page.
addEventListener("beforeunload", sendTheRest);
addEventListener("pagehide", sendTheRest);

function typedAct(form) {
  const act = { url: form.action, body: new URLSearchParams(new FormData(form)), box: form.elements.tags };
  act.name = act.box.value;
  act.box.value = "";
  return { ...act, subject: Symbol() };
}

function buttonAct(form, button) {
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

// Whether the button's own verb holds, after `verb` was done to its subject.
function isDone(button, verb) {
  if (button.matches(".adopt")) return ADDING.includes(verb);
  if (button.matches(".remove")) return !ADDING.includes(verb);
  return button.matches(`.${verb}`);
}

function send(act) {
  // Only the last word on one thing needs sending.
  unsaved = [...unsaved.filter((other) => other.sent || other.subject !== act.subject), act];
  failed = failed.filter((other) => (act.box ? !other.box : other.subject !== act.subject));
  saved.textContent = "";
  goOn();
}

function goOn() {
  // Without a session, acts that were sent together would each be kept in a new one, and all but one lost.
  const hurry = destination && sessionHolds;
  for (const act of hurry ? unsaved : unsaved.slice(0, 1)) {
    if (!act.sent && unsaved.find((other) => other.subject === act.subject) === act) save(act);
  }
  show();
  if (unsaved.length) return;
  const way = destination;
  destination = null;
  if (signInUrl) location.assign(signInUrl);
  else way?.click();
  signInUrl = null;
  sessionHolds = false;
}

function sendTheRest() {
  for (const act of unsaved.filter((each) => !each.sent)) {
    // It may arrive before an earlier act on the same thing, which the site must then pass over.
    const earlier = unsaved.find((other) => other.sent && other.subject === act.subject);
    act.body.set("leaving", earlier?.body.get("id") ?? "");
    save(act);
  }
}

function show() {
  for (const chip of document.querySelectorAll(".chip")) {
    const buttons = [...chip.querySelectorAll("button")];
    for (const button of buttons) {
      const act = unsaved.findLast((each) => each.subject === subjectOf(button));
      if (act) button.dataset.asked = isDone(button, act.verb);
      else delete button.dataset.asked;
    }
    chip.ariaBusy = buttons.some((button) => button.dataset.asked) ? "true" : null;
    chip.classList.toggle("failed", failed.some((act) => buttons.map(subjectOf).includes(act.subject)));
  }
  showFailures();
  const typed = unsaved.filter((act) => act.box).map((act) => act.name);
  const adding = typed.length ? `Adding ${typed.join(", ")}…` : "";
  progress.textContent = destination && unsaved.length ? "Saving your changes first…" : adding;
}

function showFailures() {
  const names = [...new Set(failed.map(({ name }) => `“${name.length > 40 ? `${name.slice(0, 40)}…` : name}”`))];
  const more = names.length > 4 ? ` and ${names.length - 4} more` : "";
  const causes = [...new Set(failed.map((act) => act.cause))].join(" ");
  const text = failed.length ? `Not saved: ${names.slice(0, 4).join(", ")}${more}. ${causes}` : "";
  const alert = failure.querySelector("[role=alert]");
  failure.hidden = !text;
  if (alert.textContent !== text) alert.textContent = text; // or a screen reader would repeat it
}

async function save(act) {
  act.sent = true;
  act.body.set("id", crypto.getRandomValues(new Uint32Array(2)).join(""));
  // Signing in from another tab changes the token. The form's `owner` keeps it to the same member.
  act.body.set("csrfmiddlewaretoken", document.cookie.match(/\bcsrftoken=(\w+)/)?.[1] ?? "");
  try {
    const response = await post(act);
    if (response.status === 401) {
      // The site keeps the act, and saves it once the member has signed in again.
      signInUrl = response.headers.get("Location");
    } else {
      markSaved(act);
      addOwnTags(await response.text());
      saved.textContent = "Saved.";
      sessionHolds = true;
    }
  } catch (error) {
    fail(act, error.message);
  }
  unsaved = unsaved.filter((other) => other !== act);
  goOn();
}

function fail(act, cause) {
  destination = null;
  const isReplaced = unsaved.findLast((other) => other.subject === act.subject) !== act;
  if (!isReplaced) failed.push({ ...act, cause });
  if (act.box) act.box.value = [act.name, act.box.value].filter(Boolean).join(", ");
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
  const isDown = response.status > 500; // as a proxy says it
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
  const below = document.querySelector(".picks:hover, footer:hover");
  const top = below?.getBoundingClientRect().top;
  for (const chip of new DOMParser().parseFromString(html, "text/html").querySelectorAll(".chip")) {
    if (!document.getElementById(chip.id)) list.append(chip);
    markSaved({ subject: subjectOf(document.getElementById(chip.id).querySelector(".remove")), verb: "adopt" });
  }
  if (below) scrollBy(0, below.getBoundingClientRect().top - top);
}
