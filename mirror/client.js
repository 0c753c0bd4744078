// The JavaScript client of an ecsql mirror. docs/mirror.md describes it and its messages, and docs/patch-format.md
// the bytes of a patch.

const protocol = "ecsql.mirror.1";
const ackEvery = 8;
const firstRetry = 100;
const lastRetry = 3000;
const dialTimeout = 60000;

/** Why a command failed, or a connection ended. Only after the code "unknown" may a command have taken effect. */
export class MirrorError extends Error {
  constructor(code, message) {
    super(message);
    this.name = "MirrorError";
    this.code = code;
  }
}

/** Connects to the server that this module came from, or to url. The parameters become the query that Admit sees. */
export function connect(parameters = {}, url = new URL(".", import.meta.url)) {
  const address = new URL(url, globalThis.location?.href);
  address.protocol = address.protocol.replace("http", "ws");
  for (const [name, value] of Object.entries(parameters)) {
    address.searchParams.set(name, value);
  }
  return new Mirror(address);
}

/**
 * What the server lets this client see. It connects again by itself until it is closed or refused for good.
 *
 * Its events are "patch" (detail: the handles added, changed and removed), "open" after the first patch of each
 * connection, and "close" (detail: the MirrorError).
 */
class Mirror extends EventTarget {
  entities = new Map(); // by handle: an object with a property for each component. Do not change them.
  templates = new Map(); // by handle, if the server sends them
  state = "connecting"; // or "open", or "closed" for good
  me = null; // the handle of the entity that commands run as
  commands = [];
  tick = 0;
  rate = 0; // ticks a second

  #address;
  #socket = null;
  #hello = null;
  #decoder = null;
  #received = 0;
  #acked = 0;
  #lastID = 0;
  #calls = new Map();
  #timer = 0; // to connect again, or to give up on a silent server
  #retry = firstRetry;

  constructor(address) {
    super();
    this.#address = address;
    this.#dial();
  }

  /** Runs a command, and resolves to its result once the entities show its effect. It is never sent twice. */
  async call(name, argument = null) {
    if (this.state !== "open") {
      throw new MirrorError("unavailable", "the command was not sent, since there is no connection");
    }
    const id = ++this.#lastID;
    const text = JSON.stringify({ type: "call", id, name, argument });
    const size = new TextEncoder().encode(text).length;
    if (size > this.#hello.max_message) {
      throw new MirrorError("invalid", `the call has ${size} bytes, and the server takes ${this.#hello.max_message}`);
    }
    this.#socket.send(text);
    return new Promise((resolve, reject) => this.#calls.set(id, { resolve, reject }));
  }

  close() {
    this.#hangUp(new MirrorError("unavailable", "the client was closed"), false);
  }

  #dial() {
    this.#hello = null;
    this.#decoder = new Decoder();
    this.#received = 0;
    this.#acked = 0;
    this.#socket = new WebSocket(this.#address, protocol);
    this.#socket.binaryType = "arraybuffer";
    this.#socket.onmessage = ({ data }) => this.#receive(data);
    this.#socket.onclose = () => this.#hangUp(new MirrorError("unavailable", "there is no connection"), true);
    this.#watch(dialTimeout);
  }

  #watch(timeout) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#hangUp(new MirrorError("unavailable", "the server is silent"), true), timeout);
  }

  #hangUp(error, again) {
    if (this.state === "closed") return;
    clearTimeout(this.#timer);
    if (this.#socket) {
      this.#socket.onmessage = null;
      this.#socket.onclose = null;
      this.#socket.close();
      this.#socket = null;
    }
    for (const { reject } of this.#calls.values()) {
      reject(new MirrorError("unknown", "the connection was lost before the answer came, so the command may have taken effect"));
    }
    this.#calls.clear();
    this.state = again ? "connecting" : "closed";
    if (again) {
      // A restarted server should not get all its clients at once.
      this.#timer = setTimeout(() => this.#dial(), this.#retry * (0.5 + Math.random()));
      this.#retry = Math.min(2 * this.#retry, lastRetry);
    }
    this.#emit("close", error);
  }

  #emit(type, detail) {
    this.dispatchEvent(new CustomEvent(type, { detail }));
  }

  #receive(data) {
    let pinged = false;
    try {
      if (typeof data === "string") {
        const message = JSON.parse(data);
        pinged = message.type === "ping";
        this.#handle(message);
      } else {
        this.#apply(new Uint8Array(data));
      }
    } catch (error) {
      this.#hangUp(new MirrorError("invalid", `the client cannot follow this server: ${error.message}`), false);
    }
    if (!this.#socket) return;
    this.#received++;
    if (pinged || this.#received - this.#acked >= ackEvery) {
      this.#acked = this.#received;
      this.#socket.send(JSON.stringify({ type: "ack", count: this.#acked }));
    }
    this.#watch(this.#hello?.timeout_ms ?? dialTimeout);
  }

  #handle(message) {
    const error = message.error && new MirrorError(message.error.code, message.error.message);
    if (message.type === "hello") {
      this.#hello = message;
    } else if (message.type === "bye") {
      this.#hangUp(error, error.code === "limited" || error.code === "unavailable");
    } else if (message.type === "answer") {
      const call = this.#calls.get(message.id);
      this.#calls.delete(message.id);
      if (error) call?.reject(error);
      else call?.resolve(message.result);
    }
  }

  #apply(bytes) {
    check(this.#hello, "a patch came before the hello");
    const patch = this.#decoder.decode(bytes);
    const first = this.state !== "open";
    const removed = first ? [...this.entities.keys()] : [];
    if (first) {
      this.entities.clear();
      this.templates.clear();
      this.me = this.#hello.entity ?? null;
      this.commands = this.#hello.commands ?? [];
      this.rate = this.#hello.rate;
      this.state = "open";
      this.#retry = firstRetry;
    }
    const delta = applyPatch(patch, this.entities, this.templates);
    this.tick = patch.tick;
    this.#emit("patch", { ...delta, removed: removed.concat(delta.removed) });
    if (first && this.state === "open") this.#emit("open");
  }
}

function check(holds, fault) {
  if (!holds) throw new MirrorError("invalid", fault);
}

// Applying a patch

const rowChanged = 0;
const rowAdded = 1;
const rowRemoved = 2;

/** Applies a decoded patch. A row that changes becomes a new object, so one that was kept still has its old values. */
export function applyPatch(patch, entities, templates) {
  const added = new Set();
  const changed = new Set();
  const removed = [];
  for (const { handle, was, is, template } of patch.entities) {
    check(was === entities.has(handle), `entity ${handle} is not as the patch expects`);
    if (template) templates.set(handle, template);
    else templates.delete(handle);
    if (!is) {
      entities.delete(handle);
      removed.push(handle);
    } else if (was) {
      changed.add(handle);
    } else {
      entities.set(handle, Object.create(null)); // A component may be called "constructor".
      added.add(handle);
    }
  }
  for (const { shape, rows } of patch.tables) {
    let previous = 0;
    for (const row of rows) {
      const entity = entities.get(row.handle);
      check(entity, `the patch has a row for entity ${row.handle}, which is not in sight`);
      if (shape.multiple && row.handle !== previous) {
        entity[shape.name] = [...(entity[shape.name] ?? [])];
      }
      previous = row.handle;
      applyRow(entity, shape, row);
      if (!added.has(row.handle)) changed.add(row.handle);
    }
  }
  return { added: [...added], changed: [...changed], removed };
}

function applyRow(entity, shape, row) {
  if (!shape.multiple) {
    if (row.kind === rowRemoved) delete entity[shape.name];
    else entity[shape.name] = updated(entity[shape.name], shape, row);
    return;
  }
  const instances = entity[shape.name] ?? [];
  if (row.kind === rowRemoved) {
    instances.length = Math.min(instances.length, row.instance);
    if (instances.length === 0) delete entity[shape.name];
    return;
  }
  check(row.instance <= instances.length, `an instance of ${shape.name} is missing`);
  instances[row.instance] = updated(instances[row.instance], shape, row);
  entity[shape.name] = instances;
}

function updated(old, shape, row) {
  check(Boolean(old) === (row.kind === rowChanged), `the ${shape.name} of entity ${row.handle} is not as the patch expects`);
  const fields = Object.assign(Object.create(null), old);
  shape.columns.forEach((column, i) => {
    let value = row.values[i];
    if (value === undefined) {
      if (row.kind !== rowAdded) return;
      value = column.type.zero(column);
    }
    fields[column.field] = column.axis ? { ...fields[column.field], [column.axis]: value } : value;
  });
  return fields;
}

// Decoding a patch

const utf8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

const integer = { read: (r) => r.varint(), zero: () => 0 };
const float = { read: (r) => r.float64(), zero: () => 0 };
const text = { read: (r) => r.text(), zero: () => "" };

// How a column of each type is read, and the value that a new row has when it is left out.
const types = new Map(Object.entries({
  bool: { read: (r) => r.varint() !== 0, zero: () => false },
  int: integer,
  int32: integer,
  float,
  vec2: float,
  vec3: float,
  float32: { read: (r) => r.float32(), zero: () => 0 },
  string: text,
  template: text,
  bytes: { read: (r) => r.bytes(r.count()).slice(), zero: () => new Uint8Array() },
  ref: { read: (r) => r.varint() || null, zero: () => null },
  enum: { read: (r, column) => enumValue(column, r.varint()), zero: (column) => enumValue(column, 0) },
  list: { read: (r, column) => parseList(r.text(), column), zero: () => [] },
}));

function enumValue(column, position) {
  check(position in column.values, `${column.field} has no value number ${position}`);
  return column.values[position];
}

function parseList(json, column) {
  const exact = (_, value, context) =>
    column.item === "int" && typeof value === "number" && !Number.isSafeInteger(value) && context ? BigInt(context.source) : value;
  const vector = ([x, y, z]) => (column.item === "vec2" ? { x, y } : { x, y, z });
  try {
    const items = JSON.parse(json, exact);
    return items.map(column.item.startsWith("vec") ? vector : (item) => item);
  } catch {
    throw new MirrorError("invalid", `${column.field} is not a list`);
  }
}

const crcTable = Uint32Array.from({ length: 256 }, (_, n) => {
  for (let bit = 0; bit < 8; bit++) n = n & 1 ? (n >>> 1) ^ 0x82f63b78 : n >>> 1;
  return n;
});

function crc32c(bytes) {
  let crc = ~0;
  for (let i = 0; i < bytes.length; i++) crc = crcTable[(crc ^ bytes[i]) & 255] ^ (crc >>> 8);
  return ~crc >>> 0;
}

/** Reads the patches of one connection, in order, and throws a MirrorError at anything else. */
export class Decoder {
  #shapes = [];
  #templates = [""];

  decode(bytes) {
    const forwardOnly = 1;
    const partial = 4;
    const end = bytes.length - 4;
    check(end > 0 && crc32c(bytes.subarray(0, end)) === new Reader(bytes.subarray(end)).uint32(), "a patch is damaged");
    const r = new Reader(bytes.subarray(0, end));
    check(String.fromCharCode(...r.bytes(4)) === "ecsp" && r.byte() === 1, "a patch has an unknown format");
    check(r.byte() === (forwardOnly | partial), "a patch is not for a mirror");
    const [, , , tick] = [r.number(), r.number(), r.number(), r.number()]; // the version and the tick, before and after
    const entities = this.#entities(r);
    const tables = r.list(() => this.#table(r));
    check(r.left === 0, "bytes follow the end of a patch");
    return { tick, entities, tables };
  }

  #entities(r) {
    let handle = 0;
    return r.list(() => {
      handle += r.number();
      const statuses = r.byte();
      const was = statuses >> 2 !== 0;
      const is = (statuses & 3) !== 0;
      return { handle, was, is, template: is ? r.named(this.#templates, () => r.text()) : "" };
    });
  }

  #table(r) {
    const shape = r.named(this.#shapes, () => readShape(r));
    let handle = 0;
    const rows = r.list(() => {
      const head = BigInt(r.uvarint());
      handle += Number(head >> 2n);
      return { handle, kind: Number(head & 3n), instance: shape.multiple ? r.number() : 0, values: [] };
    });
    shape.columns.forEach((column, i) => {
      for (const row of rowsWithValues(r, rows)) row.values[i] = column.type.read(r, column);
    });
    return { shape, rows };
  }
}

function readShape(r) {
  const name = r.text();
  const multiple = (r.byte() & 1) !== 0;
  return { name, multiple, columns: r.list(() => readColumn(r)) };
}

function readColumn(r) {
  const name = r.text();
  const field = r.text();
  // A vector with its component's name has the plain columns x, y and z, as in SQL. Any other has FIELD_x and so on.
  const vector = name.length > 1 ? field : "";
  const [kind, item = ""] = r.text().split(" of ");
  check(types.has(kind), `${name} has the unknown type ${kind}`);
  return { field: vector || name, axis: vector && name.at(-1), type: types.get(kind), item, values: r.list(() => r.text()) };
}

function rowsWithValues(r, rows) {
  const which = r.byte();
  check(which <= 2, "a column is packed in an unknown way");
  if (which === 0) return [];
  if (which === 1) return rows;
  const bits = r.bytes(Math.ceil(rows.length / 8));
  return rows.filter((_, i) => bits[i >> 3] & (1 << (i & 7)));
}

class Reader {
  #bytes;
  #view;
  #at = 0;

  constructor(bytes) {
    this.#bytes = bytes;
    this.#view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  get left() {
    return this.#bytes.length - this.#at;
  }

  // Passes over n bytes, and returns where they start.
  #take(n) {
    check(n <= this.left, "a patch ends too soon");
    this.#at += n;
    return this.#at - n;
  }

  byte() {
    return this.#bytes[this.#take(1)];
  }

  bytes(n) {
    return this.#bytes.subarray(this.#take(n), this.#at);
  }

  uint32() {
    return this.#view.getUint32(this.#take(4), true);
  }

  float32() {
    return this.#view.getFloat32(this.#take(4), true);
  }

  float64() {
    return this.#view.getFloat64(this.#take(8), true);
  }

  // Returns a Number, or a BigInt for over 49 bits.
  uvarint() {
    let n = 0;
    for (let shift = 0; shift < 70; shift += 7) {
      const byte = this.byte();
      n = shift < 49 ? n + (byte & 127) * 2 ** shift : BigInt(n) + (BigInt(byte & 127) << BigInt(shift));
      if (byte < 128) return n;
    }
    throw new MirrorError("invalid", "a number is too long");
  }

  // Returns a Number if that is exact, and else a BigInt.
  varint() {
    const zigzag = this.uvarint();
    if (typeof zigzag === "number") return zigzag % 2 ? -(zigzag + 1) / 2 : zigzag / 2;
    const n = (zigzag >> 1n) ^ -(zigzag & 1n);
    return Number.isSafeInteger(Number(n)) ? Number(n) : n;
  }

  number() {
    return Number(this.uvarint());
  }

  // Reads the length of something whose items each take a byte or more.
  count() {
    const n = this.number();
    check(n <= this.left, "a patch ends too soon");
    return n;
  }

  list(item) {
    return Array.from({ length: this.count() }, item);
  }

  text() {
    const bytes = this.bytes(this.count());
    try {
      return utf8.decode(bytes);
    } catch {
      throw new MirrorError("invalid", "a text is not UTF-8");
    }
  }

  // Reads the number of something that is spelled out only the first time.
  named(known, spell) {
    const n = this.number();
    check(n <= known.length, "a name's number is out of order");
    if (n === known.length) known.push(spell());
    return known[n];
  }
}
