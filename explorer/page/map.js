// The map: asks for what is in view, and redraws its last frame at once when the camera moves.

import { Camera } from "./camera.js";
import { Colouring } from "./colouring.js";
import { byId, freshContext, onToggle, press, pressed, setText } from "./dom.js";
import { coordinate, count } from "./format.js";
import { Frame } from "./frame.js";
import { listenForGestures } from "./gestures.js";
import * as layers from "./layers.js";
import { onTravel, past, read } from "./moment.js";
import { Tip } from "./tip.js";

const margin = 80; // pixels asked for beyond each edge, so that a pan has something to show
// The browser may share its cores with the game, so it rests for its own work too.
const restFactor = 20 / Math.min(Math.max(navigator.hardwareConcurrency, 2), 8);

export class WorldMap {
  colouring = new Colouring(() => this.refresh());
  #canvas = byId("map");
  #camera = new Camera();
  #tip;
  #scene = null; // the last frame, with what was asked and what was worked out from it
  #selection = null; // { handle, label, links: [{ handle, outgoing }] }
  #lit = null; // { handles, places }
  #pointer = null;
  #fitting = true;
  #revealing = false;
  #drawing = false;
  #work = 0;

  constructor(poller, select) {
    this.refresh = poller.every(25, () => this.#fetch());
    this.#tip = new Tip(poller, () => this.#redraw());
    onTravel(this.refresh);
    listenForGestures(this.#canvas, this.#camera, {
      panned: () => {
        press(byId("follow"), false);
        this.#moved();
      },
      zoomed: () => this.#moved(),
      clicked: (at) => {
        const dot = this.#scene?.frame.pick(this.#camera, at);
        select(dot ? this.#scene.frame.handles[dot.i] : 0);
      },
      hovered: (at) => {
        this.#pointer = at;
        this.#redraw();
      },
    });
    this.#listenToTools();
    new ResizeObserver(() => this.#resize()).observe(this.#canvas);
    this.#resize();
  }

  /** The place in the middle, as the text of x and y. */
  get middle() {
    return [this.#camera.x, this.#camera.y].map((x) => coordinate(x, this.#camera.unit));
  }

  /** Marks an entity, or none. A new one is brought into view. */
  select(selection) {
    if (JSON.stringify(selection) === JSON.stringify(this.#selection)) return;
    if (selection?.handle !== this.#selection?.handle) {
      this.#revealing = true;
      this.refresh();
    }
    this.#selection = selection;
  }

  /** Lights up entities by handle and places as { x, y }; null lights up nothing. */
  light(lit) {
    if (!lit !== !this.#lit) this.refresh();
    this.#lit = lit;
  }

  #listenToTools() {
    onToggle(byId("cells"), () => this.refresh());
    onToggle(byId("follow"), () => this.refresh());
    onToggle(byId("flip"), (down) => {
      this.#camera.up = down ? -1 : 1;
      this.#redraw();
    });
    byId("fit").addEventListener("click", () => {
      press(byId("follow"), false);
      this.#fitting = true;
      this.refresh();
    });
    byId("fit-lit").addEventListener("click", () => {
      if (!this.#scene?.lit.length) return;
      press(byId("follow"), false);
      this.#camera.fit(boundsOf(this.#scene.lit));
      this.#moved();
    });
  }

  #resize() {
    this.#camera.width = Math.max(this.#canvas.clientWidth, 1);
    this.#camera.height = Math.max(this.#canvas.clientHeight, 1);
    this.#moved();
  }

  #moved() {
    this.#redraw();
    this.refresh();
  }

  async #fetch() {
    if (!this.colouring.ready) return 0;
    const [camera, selection, lit, fitting] = [this.#camera, this.#selection, this.#lit, this.#fitting];
    const linked = selection ? [selection.handle, ...selection.links.map((link) => link.handle)] : [];
    const request = {
      box: camera.box(margin),
      width: camera.width + 2 * margin,
      colour: this.colouring.request(),
      cells: pressed(byId("cells")),
      marks: linked.concat(lit?.handles ?? []),
    };
    const asked = JSON.stringify([request, past(), fitting, selection, lit?.places, pressed(byId("follow"))]);
    const have = asked === this.#scene?.asked ? this.#scene.frame.stamp : "";
    const { answer, rest, at } = await read("frame", { ...request, have });
    if (answer.byteLength === 0) return Math.max(rest, 60); // nothing has changed

    const start = performance.now();
    const frame = new Frame(answer);
    const colours = this.colouring.coloursOf(frame, request.colour);
    this.#scene = {
      asked, frame, colours, selection,
      colour: request.colour,
      tick: at,
      image: frame.density && layers.densityImage(frame, colours),
      at: selection && frame.mark(0),
      links: selection?.links.map((link, i) => ({ ...link, place: frame.mark(1 + i) })).filter((link) => link.place),
      lit: lit ? lit.handles.map((_, i) => frame.mark(linked.length + i)).filter(Boolean).concat(lit.places) : [],
      litHandles: new Set(lit?.handles),
    };
    this.#aim(fitting);
    this.#redraw();
    return rest + restFactor * (performance.now() - start + this.#work);
  }

  /** Moves the camera to where a new frame shows that it should be. */
  #aim(fitting) {
    const [camera, { frame, at, selection }] = [this.#camera, this.#scene];
    if (fitting && frame.bounds) {
      camera.fit(frame.bounds);
      this.#fitting = false;
      this.refresh();
    }
    if (selection !== this.#selection) return;
    if (at && (pressed(byId("follow")) || (this.#revealing && !camera.shows(at.x, at.y)))) {
      if (!camera.shows(at.x, at.y)) this.refresh();
      camera.look(at.x, at.y);
    }
    this.#revealing = false;
  }

  #redraw() {
    if (this.#drawing) return;
    this.#drawing = true;
    requestAnimationFrame(() => {
      const start = performance.now();
      this.#drawing = false;
      this.#draw();
      this.#work = performance.now() - start;
    });
  }

  #draw() {
    const camera = this.#camera;
    const context = freshContext(this.#canvas, camera.width, camera.height);
    if (!pressed(byId("cells"))) layers.drawGrid(context, camera);
    if (this.#scene) {
      const { frame, at, links, selection, lit } = this.#scene;
      const tally = frame.tally(camera);
      const radius = layers.dotRadius(camera, tally.total);
      const dot = this.#pointer && frame.pick(camera, this.#pointer);
      this.#drawEntities(context, radius);
      layers.drawLit(context, camera, lit, radius);
      if (dot) layers.drawHover(context, dot, radius);
      if (at) layers.drawSelection(context, camera, at, links, selection.label, radius);
      this.#describe(tally);
      this.#describePointer(dot);
    }
    layers.drawRulers(context, camera);
  }

  #drawEntities(context, radius) {
    const [camera, { frame, colours, image, lit, litHandles, selection }] = [this.#camera, this.#scene];
    const dots = (shown) => layers.drawDots(context, camera, frame, colours, radius, shown);
    const bright = (handle) => litHandles.has(handle) || handle === selection?.handle;
    if (!image) layers.drawCells(context, camera, frame);
    context.globalAlpha = lit.length ? (image ? 0.4 : 0.68) : 1;
    if (image) layers.drawDensity(context, camera, frame, image);
    else dots(() => true);
    context.globalAlpha = 1;
    if (image) layers.drawCells(context, camera, frame);
    else if (lit.length) dots(bright);
  }

  #describe({ total, byCode }) {
    const { frame, colours, lit, tick } = this.#scene;
    byId("then").hidden = tick === null;
    setText(byId("then"), `The past: tick ${count(tick)}${frame.sampled ? ", with hot values from the last sample before it" : ""}`);
    this.colouring.showLegend(frame, colours, byCode);
    setText(byId("in-view"), `${count(total)} in view${frame.density ? ", as density" : ""}`);
    setText(byId("fit-lit"), `${count(lit.length)} lit by the query`);
    byId("lit").hidden = lit.length === 0;
    setText(byId("nothing"), frame.bounds ? "Nothing is here. Press F to see every entity." : "No entity has a position.");
    byId("nothing").hidden = frame.dots > 0 || lit.length > 0;
  }

  #describePointer(dot) {
    const [camera, at] = [this.#camera, this.#pointer];
    setText(byId("pointer"), at ? [camera.worldX(at.x), camera.worldY(at.y)].map((x) => coordinate(x, camera.unit)).join(", ") : "");
    this.#canvas.classList.toggle("over", Boolean(dot));
    if (dot) this.#tip.show(this.#scene, dot.i, at, camera);
    else this.#tip.hide();
  }
}

function boundsOf(places) {
  return places.reduce(
    ([minX, minY, maxX, maxY], { x, y }) => [Math.min(minX, x), Math.min(minY, y), Math.max(maxX, x), Math.max(maxY, y)],
    [Infinity, Infinity, -Infinity, -Infinity],
  );
}
