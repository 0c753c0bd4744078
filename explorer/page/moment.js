// The tick that the page shows: one of the past, or null for the present.

import { call } from "./api.js";

const listeners = [];
let shown = null;

export const past = () => shown;

export function travel(tick) {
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
