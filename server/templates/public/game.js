// The server serves this folder at /play/, and adds orrery.js to it.
import { connect } from "./orrery.js";

const SCALE = 3; // pixels for each unit of the world
const canvas = document.querySelector("canvas");
const pen = canvas.getContext("2d");
const status = document.querySelector("#status");
const say = (error) => (status.textContent = error.message);

const client = await connect().catch((error) => {
  say(error);
  throw error;
});
const positions = client.interpolate("Position");
const held = new Set();

function steer() {
  const x = held.has("ArrowRight") - held.has("ArrowLeft");
  const y = held.has("ArrowDown") - held.has("ArrowUp");
  const length = Math.hypot(x, y) || 1;
  client.send("steer", { x: x / length, y: y / length }).catch(console.error);
}

function press(event) {
  if (event.key.startsWith("Arrow")) {
    event.preventDefault();
    held[event.type === "keydown" ? "add" : "delete"](event.key);
    if (!event.repeat) {
      steer();
    }
  }
}

function draw() {
  const [me] = client.owned("Position");
  const middle = me ? positions.get(me) : { x: 0, y: 0 };
  pen.clearRect(0, 0, canvas.width, canvas.height);
  for (const entity of client.replica.with("Position")) {
    const { x, y } = positions.get(entity);
    const [across, down] = [(x - middle.x) * SCALE, (y - middle.y) * SCALE];
    pen.fillStyle = entity.has("Coin") ? "gold" : entity === me ? "skyblue" : "salmon";
    pen.beginPath();
    pen.arc(
      canvas.width / 2 + across,
      canvas.height / 2 + down,
      entity.has("Coin") ? 5 : 12,
      0,
      2 * Math.PI,
    );
    pen.fill();
  }
  const coins = me?.get("Wallet")?.coins ?? 0;
  status.textContent =
    client.status === "open" ? `Steer with the arrow keys. Coins: ${coins}` : client.status;
  requestAnimationFrame(draw);
}

addEventListener("keydown", press);
addEventListener("keyup", press);
addEventListener("blur", () => {
  held.clear();
  steer();
});
addEventListener("pagehide", () => client.close());
draw();
