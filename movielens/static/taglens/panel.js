// Keyboard shortcuts for a participant, and keeping unsent answers across a reload. The task works without either.

const tags = document.querySelector("form[data-task]");
const questions = [...document.querySelectorAll(".question")];
const choicesOf = (question) => [...question.querySelectorAll("input")];
const firstUnanswered = (among) => among.find((question) => !question.querySelector(":checked"));

document.querySelector(".keys")?.removeAttribute("hidden");

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  const key = event.key.toLowerCase();
  [...document.querySelectorAll("[aria-keyshortcuts]")].find((button) => button.ariaKeyShortcuts === key)?.click();

  const question = document.activeElement.closest(".question") ?? firstUnanswered(questions);
  // On French and Czech keyboards the number row types other characters, so go by the key's position.
  const digit = /^Digit(\d)$/.exec(event.code)?.[1] ?? key;
  const choice = question && choicesOf(question)[Number(digit) - 1];
  if (!choice) return;
  choice.click();
  const next = firstUnanswered(questions.slice(questions.indexOf(question))) ?? firstUnanswered(questions);
  (next ? choicesOf(next)[0] : tags.querySelector("button")).focus();
});

function keepUnsentAnswers(storage) {
  if (!tags) return storage.removeItem("unsent answers");
  const unsent = JSON.parse(storage.getItem("unsent answers"));
  for (const [name, value] of unsent?.task === tags.dataset.task ? unsent.answers : []) tags.elements[name].value = value;
  tags.addEventListener("change", () => {
    const answers = [...tags.querySelectorAll(":checked")].map(({ name, value }) => [name, value]);
    storage.setItem("unsent answers", JSON.stringify({ task: tags.dataset.task, answers }));
  });
}

try {
  keepUnsentAnswers(localStorage);
} catch {
  // A browser that blocks cookies also refuses storage.
}
