// Puts the page together.

import { Bar } from "./bar.js";
import { Catalog } from "./catalog.js";
import { Console } from "./console.js";
import { byId, setText } from "./dom.js";
import { History } from "./history.js";
import { Inspector } from "./inspector.js";
import { WorldMap } from "./map.js";
import { onTravel, read } from "./moment.js";
import { Poller } from "./poll.js";
import { select } from "./selection.js";
import { enableShortcuts } from "./shortcuts.js";
import { enableSplitters } from "./splitters.js";
import { Timeline } from "./timeline.js";

const problems = { polling: "", action: "" };

function report(source, message) {
  problems[source] = message;
  setText(byId("problem"), problems.polling || problems.action);
  byId("problem").hidden = !problems.polling && !problems.action;
}

function worldChanged() {
  for (const refresh of [map.refresh, inspector.refresh, history.refresh, bar.refresh, refreshWorld]) refresh();
}

const poller = new Poller((message) => report("polling", message));
const map = new WorldMap(poller, select);
const inspector = new Inspector(poller, map, worldChanged);
const history = new History(poller);
const timeline = new Timeline(() => {
  inspector.forget();
  worldChanged();
});
const sqlConsole = new Console(poller, map, worldChanged);
const catalog = new Catalog(map.colouring, (sql) => sqlConsole.ask(sql));
const bar = new Bar(poller, (message) => {
  report("action", message);
  worldChanged();
}, (status) => timeline.show(status));

let declared = "";

const refreshWorld = poller.every(1000, async () => {
  const { answer: { world, counts }, rest } = await read("world");
  if (JSON.stringify(world) !== declared) {
    declared = JSON.stringify(world);
    for (const field of world.components.flatMap((c) => c.fields)) {
      if (field.template) field.choices = ["none", ...world.templates.map((t) => t.name)];
    }
    map.colouring.declare(world, counts.made);
    for (const panel of [bar, catalog, inspector, history, timeline, sqlConsole]) panel.declare(world);
  }
  catalog.showCounts(counts);
  return rest;
});

onTravel(refreshWorld);
byId("problem").addEventListener("click", () => report("action", ""));
enableSplitters();
enableShortcuts();
