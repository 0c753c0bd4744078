// The tick that the page shows: one of the past, or null for the present.

import { call } from "./api.js";

const listeners = [];
let shown = null;
let wanted = null;
let asking = false;

export const past = () => shown;

/** The tick that will be on show once the handler has it ready. */
export const destination = () => wanted;

/** Goes to a tick, or to the oldest that is left if a running game has dropped it. Of many wishes, the last counts. */
export async function travel(tick) {
  wanted = tick;
  if (tick === null) show(null);
  if (asking) return;
  asking = true;
  while (wanted !== shown) {
    const at = wanted;
    const reached = await call("visit", { at }).then(({ answer }) => answer.at, () => at); // The panels will report a fault.
    if (wanted === at) wanted = reached;
    if (wanted !== null) show(reached);
  }
  asking = false;
}

function show(tick) {
  if (tick === shown) return;
  shown = tick;
  for (const listener of listeners) listener();
}

export const onTravel = (listener) => listeners.push(listener);

/** Calls a route that reads the world, about the tick on show. Its result also says which that was. */
export async function read(route, request = {}) {
  const at = shown;
  return { at, ...await call(route, { ...request, at }) };
}
