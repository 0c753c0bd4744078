// The JavaScript client of an ecsql mirror. docs/mirror.md describes it and its messages, and docs/patch-format.md
// the bytes of a patch.

const protocol = "ecsql.mirror.1";
const ackEvery = 8;
const firstRetry = 100;
const lastRetry = 3000;
const dialTimeout = 60000;
const longestTimer = 2 ** 31 - 1; // A longer one wraps around, and may fire at once.
const maxHandle = 2 ** 53;

/** Why a command failed, or a connection ended. Only after the code "unknown" may a command have taken effect. */
export class MirrorError extends Error {
  constructor(code, message, options) {
    super(message, options);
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
    const text = JSON.stringify({ type: "call", id, name, argument }, spellBigInt);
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
    this.#decoder = null;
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
    const giveUp = () => this.#hangUp(new MirrorError("unavailable", "the server is silent"), true);
    this.#timer = setTimeout(giveUp, Math.min(timeout, longestTimer));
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
        const message = parseMessage(data);
        pinged = message.type === "ping";
        this.#handle(message);
      } else {
        this.#apply(new Uint8Array(data));
      }
    } catch (cause) {
      this.#hangUp(new MirrorError("invalid", `the client cannot follow this server: ${cause.message}`, { cause }), false);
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
    const error = message.error && errorOf(message.error);
    if (message.type === "hello") {
      this.#greeted(message);
    } else if (message.type === "bye" && error) {
      this.#hangUp(error, error.code === "limited" || error.code === "unavailable");
    } else if (message.type === "answer") {
      const call = this.#calls.get(message.id);
      this.#calls.delete(message.id);
      if (error) call?.reject(error);
      else call?.resolve(message.result);
    }
  }

  #greeted(hello) {
    check(!this.#hello, "it said hello twice");
    check(Number.isInteger(hello.timeout_ms) && hello.timeout_ms > 0, "its hello has no timeout");
    check(Number.isInteger(hello.max_message) || typeof hello.max_message === "bigint", "its hello has no limit for messages");
    this.#decoder = new Decoder(hello.schema);
    this.#hello = hello;
  }

  // All that can refuse a patch comes before the first change.
  #apply(bytes) {
    check(this.#hello, "a patch came before the hello");
    const patch = this.#decoder.decode(bytes);
    const first = this.state !== "open";
    const writes = planWrites(patch, first ? new Map() : this.entities);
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
    const delta = commit(patch, writes, this.entities, this.templates);
    this.tick = patch.tick;
    this.#emit("patch", { ...delta, removed: removed.concat(delta.removed) });
    if (first && this.state === "open") this.#emit("open");
  }
}

function check(holds, fault) {
  if (!holds) throw new MirrorError("invalid", fault);
}

/** Returns what read does, which may meet JSON of any shape. */
function orRefuse(fault, read) {
  try {
    return read();
  } catch {
    throw new MirrorError("invalid", fault);
  }
}

// Text messages

function parseMessage(json) {
  const message = orRefuse("a text message is not JSON", () => JSON.parse(json, keepDigits));
  check(Object(message) === message && !Array.isArray(message), "a text message is not an object");
  return message;
}

function errorOf({ code, message = "" }) {
  check(typeof code === "string" && typeof message === "string", "an error has no code or no words");
  return new MirrorError(code, message);
}

/** Makes a BigInt of a whole number whose digits a Number would change. Go spells a float as JavaScript does. */
function keepDigits(_, value, context) {
  const rounded = typeof value === "number" && /^-?\d{16,20}$/.test(context?.source) && String(value) !== context.source;
  return rounded ? BigInt(context.source) : value;
}

function spellBigInt(_, value) {
  return typeof value === "bigint" && JSON.rawJSON ? JSON.rawJSON(String(value)) : value;
}

// Applying a patch

const rowChanged = 0;
const rowAdded = 1;
const rowRemoved = 2;

/**
 * Returns the components that a patch leaves its entities with, as { handle, name, value }, and changes nothing. A row
 * that changes becomes a new object, so one that was kept still has its old values.
 */
function planWrites(patch, entities) {
  const inSight = new Map();
  for (const { handle, was, is } of patch.entities) {
    check(was === entities.has(handle), `entity ${handle} is not as the patch expects`);
    inSight.set(handle, is);
  }
  const writes = [];
  for (const { shape, rows } of patch.tables) {
    let write = null;
    for (const row of rows) {
      const { handle } = row;
      if (handle !== write?.handle) {
        check(inSight.get(handle) ?? entities.has(handle), `the patch has a row for entity ${handle}, which is not in sight`);
        const old = entities.get(handle)?.[shape.name];
        write = { handle, name: shape.name, value: shape.multiple ? old?.slice() : old };
        writes.push(write);
      }
      write.value = shape.multiple ? withInstance(write.value ?? [], shape, row) : updated(write.value, shape, row);
    }
  }
  return writes;
}

/** Changes a list, and returns it unless it is left empty. */
function withInstance(instances, shape, row) {
  check(row.instance <= instances.length || row.kind === rowRemoved, `an instance of ${shape.name} is missing`);
  if (row.kind === rowRemoved) instances.length = Math.min(instances.length, row.instance);
  else instances[row.instance] = updated(instances[row.instance], shape, row);
  return instances.length > 0 ? instances : undefined;
}

function updated(old, shape, row) {
  if (row.kind === rowRemoved) return undefined;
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

/** Makes the changes, and returns the handles of those that were added, changed and removed. */
function commit(patch, writes, entities, templates) {
  const added = new Set();
  const changed = new Set();
  const removed = [];
  for (const { handle, was, is, template } of patch.entities) {
    if (template) templates.set(handle, template);
    else templates.delete(handle);
    if (!is) {
      entities.delete(handle);
      removed.push(handle);
    } else if (was) {
      changed.add(handle);
    } else {
      entities.set(handle, Object.create(null)); // A component may be called "constructor" or "__proto__".
      added.add(handle);
    }
  }
  for (const { handle, name, value } of writes) {
    if (value) entities.get(handle)[name] = value;
    else delete entities.get(handle)[name];
    if (!added.has(handle)) changed.add(handle);
  }
  return { added: [...added], changed: [...changed], removed };
}

// Decoding a patch

const utf8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

const asVarint = (r) => r.varint();
const isInt = (n) => Number.isSafeInteger(n) || (typeof n === "bigint" && BigInt.asIntN(64, n) === n);
const isInt32 = (n) => Number.isInteger(n) && n >= -(2 ** 31) && n < 2 ** 31;
const float = { read: (r) => r.float64(), holds: Number.isFinite, zero: () => 0 };
const text = { read: (r) => r.text(), holds: (s) => typeof s === "string", zero: () => "" };

// How a column of each type is read, which values it can hold, and what a new row has when it is left out.
const types = new Map(Object.entries({
  bool: { read: (r) => [false, true][r.varint()], holds: (b) => typeof b === "boolean", zero: () => false },
  int: { read: asVarint, holds: isInt, zero: () => 0 },
  int32: { read: asVarint, holds: isInt32, zero: () => 0 },
  float,
  float32: { ...float, read: (r) => r.float32() },
  vec2: { ...float, axes: ["x", "y"] },
  vec3: { ...float, axes: ["x", "y", "z"] },
  string: text,
  template: text,
  bytes: { read: (r) => r.bytes(r.count()).slice(), holds: () => true, zero: () => new Uint8Array() },
  ref: { read: (r) => handleOf(r.varint()), holds: (handle) => handle !== undefined, zero: () => null },
  enum: { read: (r, { values }) => values[r.varint()], holds: (name, { named }) => named.has(name), zero: ({ values }) => values[0] },
  list: { read: (r, column) => parseList(r.text(), column), holds: () => true, zero: () => [] },
}));

function handleOf(n) {
  return n >= 0 && n <= maxHandle ? Number(n) || null : undefined;
}

function parseList(json, column) {
  const { item } = column;
  const { holds, axes } = types.get(item);
  const exact = (_, value, context) =>
    (typeof value === "number" && !Number.isSafeInteger(value) ? BigInt(context?.source ?? value) : value);
  const fault = `${column.field} is not a list of ${item}`;
  const items = orRefuse(fault, () => JSON.parse(json, item === "int" ? exact : undefined));
  check(Array.isArray(items), fault);
  return items.map((value) => {
    if (axes) {
      check(Array.isArray(value) && value.length === axes.length && value.every(holds), fault);
      return Object.fromEntries(axes.map((axis, i) => [axis, value[i]]));
    }
    const stored = item === "float32" && typeof value === "number" ? Math.fround(value) : value;
    check(holds(stored, column), fault);
    return stored;
  });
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
class Decoder {
  #declared;
  #shapes = [];
  #templates = [""];

  constructor(schema) {
    this.#declared = orRefuse("its hello has no schema", () => new Map(schema.components.map(declarationOf)));
  }

  decode(bytes) {
    const forwardOnly = 1;
    const partial = 4;
    const end = bytes.length - 4;
    check(end > 0 && crc32c(bytes.subarray(0, end)) === new Reader(bytes.subarray(end)).uint32(), "a patch is damaged");
    const r = new Reader(bytes.subarray(0, end));
    check(String.fromCharCode(...r.bytes(4)) === "ecsp" && r.byte() === 1, "a patch has an unknown format");
    check(r.byte() === (forwardOnly | partial), "a patch is not for a mirror");
    const counter = () => r.upTo(2n ** 62n - 1n, "a counter is too high");
    const [, , , tick] = [counter(), counter(), counter(), counter()]; // the version and the tick, before and after
    const entities = this.#entities(r);
    const tables = r.list(() => this.#table(r));
    check(tables.every(({ shape }, i) => i === 0 || shape.place > tables[i - 1].shape.place), "the components are out of order");
    check(r.left === 0, "bytes follow the end of a patch");
    return { tick, entities, tables };
  }

  #entities(r) {
    let handle = 0;
    return r.list(() => {
      const step = r.upTo(maxHandle - handle, "a handle is too high");
      check(step > 0, "the entities are out of order");
      handle += step;
      const statuses = r.byte();
      check(statuses === 1 || statuses === 4 || statuses === 5, "an entity's status is not for a mirror");
      const is = statuses !== 4;
      return { handle, was: statuses !== 1, is, template: is ? r.named(this.#templates, () => r.text()) : "" };
    });
  }

  #table(r) {
    const shape = r.named(this.#shapes, () => readShape(r, this.#declared));
    const rows = readRows(r, shape);
    shape.columns.forEach((column, i) => {
      for (const row of rowsWithValues(r, rows)) {
        check(row.kind !== rowRemoved, "a row that is removed has values");
        row.values[i] = column.type.read(r, column);
        check(column.type.holds(row.values[i], column), column.misfit);
      }
    });
    return { shape, rows };
  }
}

/** Takes a component of the hello's schema, which has them in the order of a patch's tables. */
function declarationOf({ name, multiple, fields = [] }, place) {
  const width = fields.reduce((sum, field) => sum + (types.get(field.type).axes?.length ?? 1), 0);
  return [name, { place, multiple: multiple === true, width, fields: new Map(fields.map((field) => [field.name, field])) }];
}

/** A shape must be as declared. Else a few bytes could ask for any number of rows times any number of columns. */
function readShape(r, declarations) {
  const partial = 2;
  const name = r.text();
  check(declarations.has(name), `the hello has no component ${quoted(name)}`);
  const { place, multiple, width, fields } = declarations.get(name);
  const flags = r.byte();
  const columns = r.list(() => readColumn(r, fields));
  const distinct = new Set(columns.map(({ field, axis }) => `${field}.${axis}`)).size;
  check(flags === partial + Number(multiple) && columns.length === width && distinct === width, `${quoted(name)} is not as the hello declares it`);
  return { name, place, multiple, columns };
}

function readColumn(r, fields) {
  const name = r.text();
  const field = r.text() || name;
  const [kind, item, ...rest] = r.text().split(" of ", 3);
  const values = r.list(() => r.text());
  const fault = `the column ${quoted(name)} is not as the hello declares it`;
  const declared = fields.get(field);
  check(declared && declared.type === kind && declared.of === item && rest.length === 0, fault);
  check(values.length === (declared.values?.length ?? 0) && values.every((value, i) => value === declared.values[i]), fault);
  check(kind !== "list" || (types.has(item) && item !== "list"), fault);

  const type = types.get(kind);
  const column = { field, axis: "", type, item, values, named: new Set(values), misfit: `a value of ${quoted(name)} is no ${kind}` };
  check(type.holds(type.zero(column), column), fault);
  const axis = type.axes?.find((letter) => name === letter || name === `${field}_${letter}`);
  check(type.axes ? axis : name === field, fault);
  // A vector with its component's name has the plain columns x, y and z, as in SQL.
  if (name === axis) return { ...column, field: axis };
  return { ...column, axis: axis ?? "" };
}

const quoted = (name) => JSON.stringify(name.slice(0, 60));

function readRows(r, { multiple }) {
  let previous = { handle: 0, kind: rowChanged, instance: Infinity };
  const rows = r.list(() => {
    const head = BigInt(r.uvarint());
    const step = head >> 2n;
    const kind = Number(head & 3n);
    check(step <= maxHandle - previous.handle, "a handle is too high");
    const instance = multiple ? r.upTo(2 ** 31 - 2, "an instance is too high") : 0;
    // Only the end of a list comes or goes.
    const follows = previous.kind === rowChanged ? instance > previous.instance : kind === previous.kind && instance === previous.instance + 1;
    check(kind <= rowRemoved && (step > 0 || follows), "a row is out of order, or of no known kind");
    previous = { handle: previous.handle + Number(step), kind, instance, values: [] };
    return previous;
  });
  check(rows.length > 0, "a table has no rows");
  return rows;
}

function rowsWithValues(r, rows) {
  const which = r.byte();
  check(which <= 2, "a column is packed in an unknown way");
  if (which === 0) return [];
  if (which === 1) return rows;
  const bits = r.bytes(Math.ceil(rows.length / 8));
  check(bits.at(-1) >> (rows.length % 8 || 8) === 0, "there are values for rows that there are not");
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
      if (shift === 63 && byte > 1) break;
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

  upTo(limit, fault) {
    const n = this.uvarint();
    check(n <= limit, fault);
    return Number(n);
  }

  // Reads the length of something whose items each take a byte or more.
  count() {
    return this.upTo(this.left, "a patch ends too soon");
  }

  list(item) {
    return Array.from({ length: this.count() }, item);
  }

  text() {
    const bytes = this.bytes(this.count());
    return orRefuse("a text is not UTF-8", () => utf8.decode(bytes));
  }

  // Reads the number of something that is spelled out only the first time.
  named(known, spell) {
    const n = this.upTo(known.length, "a name's number is out of order");
    if (n === known.length) known.push(spell());
    return known[n];
  }
}
