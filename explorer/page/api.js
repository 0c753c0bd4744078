// Talks to the handler. Routes are relative, so the page works under any prefix.

/** A request that the handler turned down. For SQL it has the line and the column. */
export class Refusal extends Error {
  constructor({ error, line, column }) {
    super(error);
    Object.assign(this, { line, column });
  }
}

/** Returns the answer, and the milliseconds for which the handler wants this route left alone. */
export async function call(route, request = {}) {
  const response = await fetch(route, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(request),
  });
  const json = response.headers.get("Content-Type")?.startsWith("application/json");
  if (!response.ok) throw new Refusal(json ? await response.json() : { error: (await response.text()).trim() });
  return {
    answer: await (json ? response.json() : response.arrayBuffer()),
    rest: Number(response.headers.get("Explorer-Rest")),
  };
}

export function explain(error) {
  return error instanceof Refusal ? error.message : `The game does not answer (${error.message}).`;
}
