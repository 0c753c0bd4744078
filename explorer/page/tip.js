// The tooltip of the dot under the pointer. A frame has only steps of a scale, so the exact value is asked for.

import { byId, setText } from "./dom.js";
import { plural } from "./format.js";
import { noValue } from "./frame.js";
import { read } from "./moment.js";

export class Tip {
  #element = byId("tip");
  #wanted = null; // { handle, component, field } of a dot on a scale
  #known = null; // { of, text }
  #refresh;
  #changed;

  /** changed is called when a value has come. */
  constructor(poller, changed) {
    this.#refresh = poller.every(300, () => this.#fetch());
    this.#changed = changed;
  }

  hide() {
    this.#element.hidden = true;
    this.#wanted = null;
  }

  /** Describes dot i of a frame beside the pointer. */
  show({ frame, colour: { component, field } }, i, pointer, camera) {
    const [handle, code] = [frame.handles[i], frame.codes[i]];
    const label = frame.labelOf(code);
    const wanted = label === undefined ? { handle, component, field } : null;
    if (wanted && JSON.stringify(wanted) !== JSON.stringify(this.#wanted)) this.#refresh();
    this.#wanted = wanted;
    const exact = this.#known?.of === JSON.stringify(wanted) && this.#known.text;
    const others = (frame.weights?.[i] ?? 1) - 1;
    const parts = [code !== noValue && label, `#${handle}`, exact && `${field} ${exact}`, others && `and ${plural(others, "other")}`];
    const tip = this.#element;
    tip.hidden = false;
    setText(tip, parts.filter(Boolean).join(" "));
    tip.style.left = `${Math.max(Math.min(pointer.x + 14, camera.width - tip.offsetWidth - 4), 0)}px`;
    tip.style.top = `${Math.min(pointer.y + 14, camera.height - 28)}px`;
  }

  async #fetch() {
    const wanted = this.#wanted;
    if (!wanted) return 0;
    const { answer } = await read("value", wanted);
    const known = { of: JSON.stringify(wanted), text: answer?.text };
    if (JSON.stringify(known) !== JSON.stringify(this.#known)) this.#changed();
    this.#known = known;
    return 0;
  }
}
