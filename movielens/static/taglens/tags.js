// Sends tag forms without leaving the page, and swaps in the parts of the answer that changed.
// Saves wait their turn with what was clicked, so a quick second click is neither lost nor reordered.

const TIMEOUT_MS = 30_000;
const CONTROLS = "summary, a, button";
const failure = document.getElementById("failure");
const saved = document.getElementById("saved");
let queue = Promise.resolve();

// The second half of a double click would take back what the first half set.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("[data-in-place] button")) event.preventDefault();
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.matches("[data-in-place]")) return;
  event.preventDefault();
  const body = new URLSearchParams(new FormData(form, event.submitter));
  const chipId = event.submitter?.closest(".chip")?.id;
  document.getElementById(chipId)?.setAttribute("aria-busy", "true");
  failure.textContent = saved.textContent = "";
  queue = queue.then(() => save(form, body, chipId));
});

async function save(form, body, chipId) {
  try {
    swap(await post(form.action, body));
    const box = form.elements.tags;
    if (box && box.value === body.get("tags")) box.value = "";
    saved.textContent = "Saved.";
  } catch (error) {
    failure.textContent = `Not saved. ${error.message}`;
    document.getElementById(chipId)?.classList.add("failed");
  } finally {
    document.getElementById(chipId)?.removeAttribute("aria-busy");
  }
}

async function post(url, body) {
  const response = await fetch(url, {
    method: "POST",
    body,
    headers: { "X-Requested-With": "fetch" },
    keepalive: true,
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch(() => {
    throw new Error("The site can’t be reached. Check your connection and try again.");
  });
  if (response.ok) return response.text();
  const isMessage = response.headers.get("Content-Type")?.startsWith("text/plain");
  throw new Error(isMessage ? await response.text() : "Reload the page and try again.");
}

function swap(html) {
  const focused = document.activeElement;
  const chip = focused.closest(".chip");
  const place = chip && [...chip.querySelectorAll(CONTROLS)].indexOf(focused);
  const region = focused.closest("[id^=movie-]");

  for (const part of new DOMParser().parseFromString(html, "text/html").querySelectorAll("[data-part]")) {
    const old = document.getElementById(part.id);
    if (old?.querySelector("details[open]")) part.querySelector("details")?.setAttribute("open", "");
    if (old && !old.isEqualNode(part)) old.replaceWith(part.cloneNode(true));
  }
  if (!chip || focused.isConnected) return;
  const same = document.getElementById(chip.id)?.querySelectorAll(CONTROLS)[place];
  (same ?? region?.querySelector(".own a, input[name=tags], a.add"))?.focus({ preventScroll: true });
}
