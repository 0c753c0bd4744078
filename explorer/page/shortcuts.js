// Keys that work anywhere but in a text field.

import { byId } from "./dom.js";
import { select } from "./selection.js";

function click(...ids) {
  ids.map(byId).find((button) => button.offsetParent)?.click();
}

const actions = new Map([
  [" ", () => click("pause", "resume")],
  [".", () => click("step")],
  ["f", () => click("fit")],
  ["q", () => click("cells")],
  ["[", () => click("earlier")],
  ["]", () => click("later")],
  ["n", () => click("present")],
  ["/", () => byId("sql").focus()],
  ["escape", () => select(0)],
]);

export function enableShortcuts() {
  addEventListener("keydown", (event) => {
    const action = actions.get(event.key.toLowerCase());
    const typing = event.target.matches('input:not([type="range"]), textarea');
    const pressing = event.key === " " && event.target.matches("button, summary");
    if (!action || typing || pressing || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    if (!event.repeat || ".[]".includes(event.key)) action();
  });
  // Space presses a button that was reached by Tab, but not one that the mouse happened to leave focused.
  addEventListener("click", ({ detail, target }) => detail && target.closest("button, summary")?.blur());
  // A held Enter presses a button once.
  addEventListener("keydown", (event) => {
    if (event.repeat && event.key === "Enter" && event.target.matches("button")) event.preventDefault();
  }, { capture: true });
}
