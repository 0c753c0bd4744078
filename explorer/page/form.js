// Forms that write: Enter saves once, Escape saves nothing, and a refusal is shown in place.

import { explain } from "./api.js";
import { el } from "./dom.js";

/** save does the writing, and close takes the form away. */
export function writingForm({ save, close }, ...children) {
  const error = el("p.error", { role: "alert", hidden: true });
  const form = el("form.writing", {}, ...children, error);
  let saving = false;
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (saving) return;
    saving = true;
    try {
      await save();
      close();
    } catch (refusal) {
      Object.assign(error, { hidden: false, textContent: explain(refusal) });
    }
    saving = false;
  });
  form.addEventListener("keydown", (event) => {
    event.stopPropagation(); // No key in a form is a shortcut.
    if (event.isComposing) return;
    if (event.key === "Escape") close();
    if (event.key !== "Enter" || event.target.matches("button")) return;
    event.preventDefault();
    if (!event.repeat) form.requestSubmit();
  });
  return form;
}

/** Shows a form with a title and two buttons in a place, which holds one at a time. */
export function ask(place, { title, verb, save }, ...children) {
  const close = () => form.remove();
  const submit = el("button.primary", {}, verb);
  const buttons = el("div.line", {}, submit, el("button", { type: "button", onclick: close }, "Cancel"));
  const form = writingForm({ save, close }, el("h3", {}, title), ...children, buttons);
  form.classList.add("asking");
  // The second click of a double click was meant for the button that opened the form.
  submit.addEventListener("click", (event) => event.detail > 1 && event.preventDefault());
  // Nor does Space write, which elsewhere pauses the game.
  for (const type of ["keydown", "keyup"]) submit.addEventListener(type, (event) => event.key === " " && event.preventDefault());
  place.replaceChildren(form);
  (form.querySelector("select") ?? submit).focus();
}
