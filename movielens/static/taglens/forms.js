// Behaviour that all POST forms share.

// The second half of a double click would take back a thumb, or press the next row's button on the new page.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("button")?.form?.method === "post") event.preventDefault();
});

// Ignore a second submit for ten seconds. After that, allow it, in case the first was lost.
const sentAt = new WeakMap();
window.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post" || event.defaultPrevented) return;
  if (Date.now() - sentAt.get(form) < 10_000) event.preventDefault();
  else sentAt.set(form, Date.now());
});
window.addEventListener("pageshow", () => [...document.forms].forEach((form) => sentAt.delete(form)));

// The server refuses a file that is too large without reading it, which a browser may show as a broken connection.
document.addEventListener("change", ({ target: input }) => {
  if (!input.dataset.maxBytes) return;
  input.setCustomValidity(input.files[0]?.size > input.dataset.maxBytes ? input.dataset.tooLarge : "");
  if (input.validity.customError) input.reportValidity();
});
