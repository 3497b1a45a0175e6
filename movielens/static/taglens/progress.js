// Follows a background run, and reloads the page when it ends.
const panel = document.querySelector("[data-progress]");
const status = panel.querySelector("[role=status]");

async function follow() {
  try {
    const run = await (await fetch(panel.dataset.progress)).json();
    if (run.ended) return location.reload();
    panel.querySelector("progress").value = run.progress;
    status.textContent = run.message || "Waiting for a worker to take it up";
  } catch {
    status.textContent = "The site is not answering. Trying again.";
  }
  setTimeout(follow, 1000);
}
follow();
