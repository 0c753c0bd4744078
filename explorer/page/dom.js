// Builds elements. Strings only ever become text nodes, so nothing in a world is read as markup.

export const byId = (id) => document.getElementById(id);

/** Makes an element from "tag.class.class", its properties and its children, of which false and null are left out. */
export function el(selector, properties, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = Object.assign(document.createElement(tag), properties);
  element.classList.add(...classes);
  element.append(...children.flat().filter(Boolean));
  return element;
}

/** Leaves an element alone if it has the text already, so that a selection in it survives. */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

export function swatch(colour) {
  const element = el("span.swatch");
  element.style.background = colour;
  return element;
}

export const pressed = (button) => button.getAttribute("aria-pressed") === "true";

export function press(button, on) {
  button.setAttribute("aria-pressed", on);
}

export function onToggle(button, changed) {
  button.addEventListener("click", () => {
    press(button, !pressed(button));
    changed(pressed(button));
  });
}

/** Returns a canvas's context, cleared and measured in CSS pixels. */
export function freshContext(canvas, width, height) {
  const [w, h] = [width, height].map((size) => Math.round(size * devicePixelRatio));
  if (canvas.width !== w || canvas.height !== h) Object.assign(canvas, { width: w, height: h });
  const context = canvas.getContext("2d");
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.clearRect(0, 0, width, height);
  context.font = "11px Inter, system-ui, sans-serif";
  return context;
}
