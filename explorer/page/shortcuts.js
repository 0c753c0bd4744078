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
  ["/", () => byId("sql").focus()],
  ["escape", () => select(0)],
]);

export function enableShortcuts() {
  addEventListener("keydown", (event) => {
    const action = actions.get(event.key.toLowerCase());
    const taken = event.target.matches(event.key === " " ? "input, textarea, select, button, summary" : "input, textarea, select");
    if (!action || taken || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  });
}
