import { connect } from "./mirror/client.js";
import { draw, track } from "./draw.js";

const $ = (selector) => document.querySelector(selector);
const element = (tag, ...children) => {
  const e = document.createElement(tag);
  e.append(...children); // Names are text, whatever they hold.
  return e;
};

export let game = null;

$("input").value = sessionStorage.name ?? "";

$("form").onsubmit = (event) => {
  event.preventDefault();
  $("form").hidden = true;
  sessionStorage.name = $("input").value;
  game = connect({ name: sessionStorage.name });
  game.addEventListener("open", () => {
    $("#status").textContent = "";
    $("#self").hidden = $("#ranks").hidden = false;
    walk();
  });
  game.addEventListener("close", ({ detail: error }) => {
    const refused = game.state === "closed";
    $("#status").textContent = refused ? error.message : `Connecting… (${error.message})`;
    $("form").hidden = !refused;
  });
  game.addEventListener("patch", () => {
    track(game);
    showPanels();
  });
};

// An order that is refused or lost is not worth a message: the player sees that nothing happened.
const order = (name, argument) => game?.call(name, argument).catch(() => {});

const held = new Set();
const pressed = (...codes) => Number(codes.some((code) => held.has(code)));

function walk() {
  order("walk", {
    x: pressed("KeyD", "ArrowRight") - pressed("KeyA", "ArrowLeft"),
    y: pressed("KeyS", "ArrowDown") - pressed("KeyW", "ArrowUp"),
  });
}

onkeydown = ({ code, repeat }) => {
  if (repeat) return;
  held.add(code);
  walk();
  if (code.startsWith("Digit")) $("#bag").children[code.at(-1) - 1]?.click();
};
onkeyup = ({ code }) => {
  held.delete(code);
  walk();
};
onblur = () => {
  held.clear();
  walk();
};
$("canvas").onpointerdown = ({ clientX, clientY }) => order("shoot", { x: clientX - innerWidth / 2, y: clientY - innerHeight / 2 });

let shown = "";
let falls = Infinity;

function showPanels() {
  const { player } = game.entities.get(game.me);
  const bag = [...game.entities].filter(([, e]) => e.carried).map(([handle, e]) => [handle, e.item.kind]);
  const ranks = [...game.entities.values()].find((e) => e.rank)?.rank ?? [];
  const content = JSON.stringify([player, bag, ranks]);
  if (content === shown) return; // A button that was replaced under the pointer would lose its click.
  shown = content;

  if (player.falls > falls) document.body.animate({ backgroundColor: ["#9d0208", "#0b0e14"] }, 1000);
  falls = player.falls;
  $("#self h2").textContent = `Score ${player.score}, falls ${falls}`;
  $("#bag").replaceChildren(...bag.map(([handle, kind], i) => {
    const button = element("button", `Use ${kind} (key ${i + 1})`);
    button.onclick = () => order("use", handle);
    return button;
  }));
  $("#ranks ol").replaceChildren(...ranks.map(({ name, score }) => element("li", name, element("b", score))));
}

requestAnimationFrame(function frame() {
  if (game?.entities.has(game.me)) draw($("canvas"), game);
  requestAnimationFrame(frame);
});
