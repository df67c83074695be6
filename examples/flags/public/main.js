import { connect } from "./orrery.js";

const TEAMS = { 1: "tomato", 2: "skyblue" };
const SIGHT = 180;

const canvas = document.querySelector("canvas");
const pen = canvas.getContext("2d");
const say = (id, text) => (document.getElementById(id).textContent = text);

const client = await connect();
const { replica } = client;
const positions = client.interpolate("Position", { jump: 50 });

const held = new Set();
const axis = (less, more) => held.has(more) - held.has(less);
function onKey({ type, key }) {
  if (type === "keyup") {
    held.delete(key);
  } else {
    held.add(key);
  }
  client.setInput({ x: axis("ArrowLeft", "ArrowRight"), y: axis("ArrowUp", "ArrowDown") });
  if (type === "keydown" && key === "Escape") {
    client.send("give_up");
  }
}
addEventListener("keydown", onKey);
addEventListener("keyup", onKey);

client.on("state", () => say("score", replica.singleton("Score").captures.join(" : ")));
client.on("finished", ({ winner }) => say("news", `Team ${TEAMS[winner]} wins.`));
client.onEvent("Captured", ({ team }) => say("news", `Team ${TEAMS[team]} scores.`));
client.onEvent("Tagged", () => say("news", "You were tagged."));

function disc(entity, radius, colour) {
  const { x, y } = positions.get(entity);
  pen.fillStyle = colour;
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.fill();
}

function draw() {
  const [me] = client.owned("Runner");
  const teamOf = (runner) => runner.get("Runner").team;
  pen.fillStyle = "#181e2a";
  pen.fillRect(0, 0, canvas.width, canvas.height);
  for (const runner of replica.with("Runner")) {
    if (me && teamOf(runner) === teamOf(me)) {
      disc(runner, SIGHT, "#283246");
    }
  }
  pen.fillStyle = "#56627a";
  pen.fillRect(canvas.width / 2 - 1, 0, 2, canvas.height);

  if (me) {
    disc(me, 11, "white");
  }
  for (const runner of replica.with("Runner")) {
    disc(runner, 8, TEAMS[teamOf(runner)]);
  }
  for (const flag of replica.with("Flag")) {
    const { x, y } = positions.get(flag);
    pen.fillStyle = TEAMS[flag.get("Flag").team];
    pen.fill(new Path2D(`M${x} ${y} v-32 l20 8 l-18 8 v16 z`));
  }
  requestAnimationFrame(draw);
}
draw();
