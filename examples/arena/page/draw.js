// game.go has these too.
const edge = 600;
const sight = 400;
const touch = 22;

// Patches come 20 times a second, so each entity glides from where it is drawn to where the last one put it.
const glides = new Map();

export function track(game) {
  for (const handle of glides.keys()) {
    if (!game.entities.get(handle)?.position) glides.delete(handle);
  }
  for (const [handle, { position: to }] of game.entities) {
    if (!to || glides.get(handle)?.to === to) continue; // A row that has not changed is the same object.
    const from = placeOf(handle) ?? to;
    const jumps = Math.hypot(to.x - from.x, to.y - from.y) > 100;
    // A glide outlasts its tick, so that a patch that comes a little late makes no stutter.
    glides.set(handle, { from: jumps ? to : from, to, start: performance.now(), length: 1500 / game.rate });
  }
}

export function placeOf(handle) {
  if (!glides.has(handle)) return undefined;
  const { from, to, start, length } = glides.get(handle);
  const share = Math.min((performance.now() - start) / length, 1);
  return { x: from.x + (to.x - from.x) * share, y: from.y + (to.y - from.y) * share };
}

export function draw(canvas, game) {
  canvas.width = innerWidth * devicePixelRatio;
  canvas.height = innerHeight * devicePixelRatio;
  const pen = canvas.getContext("2d");
  const me = placeOf(game.me);
  const scale = Math.min(canvas.width, canvas.height) / (2 * sight);
  pen.translate(canvas.width / 2, canvas.height / 2);
  pen.scale(scale, scale);
  pen.arc(0, 0, sight, 0, 2 * Math.PI);
  pen.clip();
  pen.translate(-me.x, -me.y);

  drawFloor(pen);
  const scene = [...glides.keys()].map((handle) => ({ ...game.entities.get(handle), handle, at: placeOf(handle) }));
  for (const { item, bolt, at } of scene) {
    if (item) disc(pen, at, 9, item.kind === "gem" ? "#ffd166" : "#ef6f9c");
    if (bolt) disc(pen, at, 5, "#ffffff");
  }
  for (const { player, health, handle, at } of scene) {
    if (player) drawPlayer(pen, at, player.name, health.points, handle === game.me);
  }
}

function drawFloor(pen) {
  pen.fillStyle = "#11151e";
  pen.fillRect(-edge - sight, -edge - sight, 2 * (edge + sight), 2 * (edge + sight));
  pen.fillStyle = "#1e2636";
  for (let x = -edge; x < edge; x += 100) {
    for (let y = -edge; y < edge; y += 100) pen.fillRect(x + 1, y + 1, 98, 98);
  }
}

function drawPlayer(pen, at, name, points, own) {
  disc(pen, at, touch - 4, own ? "#4cc9f0" : "#f4845f");
  pen.fillStyle = "#48526b";
  pen.fillRect(at.x - 20, at.y + touch + 2, 40, 5);
  pen.fillStyle = "#80ed99";
  pen.fillRect(at.x - 20, at.y + touch + 2, 0.4 * points, 5);
  pen.fillStyle = "#e6e9ef";
  pen.font = "16px system-ui, sans-serif";
  pen.textAlign = "center";
  pen.fillText(name, at.x, at.y - touch - 4);
}

function disc(pen, { x, y }, radius, colour) {
  pen.fillStyle = colour;
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.fill();
}
