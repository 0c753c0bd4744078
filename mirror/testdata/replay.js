// Plays messages to the client without a server. It stands in for the WebSocket and the timers, so nothing waits.
(async () => {
  const { connect, MirrorError } = await import("/mirror/client.js");

  let socket;
  globalThis.WebSocket = class {
    sent = [];
    constructor() {
      socket = this;
    }
    send(text) {
      this.sent.push(text);
    }
    close() {}
  };

  const timers = new Map();
  let lastTimer = 0;
  globalThis.clearTimeout = (id) => timers.delete(id);
  globalThis.setTimeout = (run, delay) => {
    assert(delay > 0 && delay < 2 ** 31, `a timer of ${delay} ms may fire at once`);
    timers.set(++lastTimer, run);
    return lastTimer;
  };

  function assert(holds, fault) {
    if (!holds) throw new Error(fault);
  }

  const prototypes = [Object, Array, Function, Map, String, Number, Uint8Array].flatMap((type) => [type, type.prototype]);
  const inherited = () => prototypes.map((prototype) => Reflect.ownKeys(prototype).length).join();
  const pristine = inherited();

  function plain(_, value) {
    if (typeof value === "bigint") return `${value}n`;
    if (value instanceof Uint8Array) return `x${Array.from(value, (byte) => byte.toString(16).padStart(2, "0")).join("")}`;
    assert(value !== undefined && (typeof value !== "number" || Number.isFinite(value)), "the mirror holds undefined, or a number that is not finite");
    const prototype = Object(value) === value ? Object.getPrototypeOf(value) : null;
    assert([null, Object.prototype, Array.prototype].includes(prototype), "a row has a prototype of the server's choice");
    return value;
  }

  const sightOf = ({ tick, entities, templates }) =>
    JSON.stringify({ tick, entities: Object.fromEntries(entities), templates: Object.fromEntries(templates) }, plain);

  function dataOf({ Text, Data }) {
    const bytes = Uint8Array.from(atob(Data ?? ""), (c) => c.charCodeAt(0));
    return Text ? new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes) : bytes.buffer;
  }

  function deliver(data) {
    const before = performance.memory.usedJSHeapSize;
    socket.onmessage({ data });
    const grown = performance.memory.usedJSHeapSize - before;
    const size = data.byteLength ?? data.length;
    assert(grown < 2 ** 21 + 500 * size, `a message of ${size} bytes took ${grown} bytes of memory`);
  }

  function fireTimer() {
    const [[id, run]] = timers;
    timers.delete(id);
    run();
  }

  /** Returns a client that has given up on a silent server and dialled again, so a first patch has a mirror to spoil. */
  function returning([hello, patch]) {
    const game = connect();
    socket.onmessage({ data: hello });
    socket.onmessage({ data: patch });
    const silent = socket;
    fireTimer();
    fireTimer();
    assert(socket !== silent && game.state === "connecting", "it stays with a silent server");
    return game;
  }

  async function replay(session, at, damaged) {
    const game = at <= 1 ? returning(session) : connect();
    const messages = session.with(at, damaged);
    const calls = [];
    let ended = null;
    game.addEventListener("close", ({ detail }) => (ended ??= detail));
    game.addEventListener("open", () => calls.push(game.call("count"), game.call("cheat")));

    let taken = 0;
    let sight = "";
    for (const data of messages) {
      if (taken >= at) sight = sightOf(game);
      if (taken === at) deliver(data);
      else socket.onmessage({ data });
      if (ended) break;
      taken++;
      if (data === '{"type":"ping"}') assert(socket.sent.at(-1) === `{"type":"ack","count":${taken}}`, "a ping got no ack");
    }
    if (ended) {
      assert(ended instanceof MirrorError && typeof ended.code === "string", `it ended with ${ended}`);
      assert(!ended.cause || (ended.cause instanceof MirrorError && ended.message.length < 500), `it ended unclearly, with ${ended.cause?.stack}`);
      assert(sightOf(game) === sight, `it refused message ${taken} (${ended.message}), which has changed the mirror`);
    }
    const opened = calls.length > 0;
    const outcome = { Taken: taken, Refusal: ended?.message ?? "", Sight: opened && taken > at ? sightOf(game) : "" };

    game.close();
    for (const { reason } of await Promise.allSettled(calls)) assert(!reason || reason instanceof MirrorError, `a call failed with ${reason}`);
    assert(timers.size === 0, "a closed client has a timer");
    assert(inherited() === pristine, "a prototype was polluted");
    return outcome;
  }

  /** Plays a session once for each trial, with one message replaced. */
  globalThis.replayAll = async (frames, trials) => {
    const session = frames.map(dataOf);
    const outcomes = [];
    for (const { At, Damaged } of trials) {
      outcomes.push(await replay(session, At, dataOf(Damaged)).catch((error) => ({ Fault: error.stack })));
    }
    return outcomes;
  };
  return true;
})()
