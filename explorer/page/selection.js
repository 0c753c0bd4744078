// The selected entity lives in the address, so refs are plain links and the browser's Back button retraces them.

import { el } from "./dom.js";

/** Returns 0 for text that is not a handle. */
export function parseHandle(text) {
  const digits = /^\s*#?(\d{1,16})\s*$/.exec(text)?.[1];
  return digits && BigInt(digits) <= 2n ** 53n ? Number(digits) : 0;
}

export const selected = () => parseHandle(location.hash);

export function select(handle) {
  if (handle !== selected()) location.hash = handle || "";
}

export const onSelect = (listener) => addEventListener("hashchange", listener);

/** The link acts as the button goes down, since in a live list it may have been replaced by the time it comes up. */
export function linkTo(handle, text = `#${handle}`) {
  const onmousedown = (event) => {
    if (event.button === 0 && !event.ctrlKey && !event.metaKey && !event.shiftKey) select(Number(handle));
  };
  return el("a", { href: `#${handle}`, onmousedown }, text);
}
