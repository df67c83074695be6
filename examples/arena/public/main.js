// The menu, the chat box and the frame loop.
import { readInput } from "./controls.js";
import { clear } from "./draw.js";
import { Game } from "./game.js";
import { connect } from "./orrery.js";

const [menu, nameBox, problem, hud, chat] = ["menu", "name", "problem", "hud", "chat"].map((id) =>
  document.getElementById(id),
);
const chatBox = chat.querySelector("input");

/** Undefined while the menu is up. */
export let game;

/** Kept for the tab, so that a reload is the same player and a second tab is another. */
function guestSecret() {
  sessionStorage.guest ??= crypto.getRandomValues(new Uint32Array(4)).join("-");
  return sessionStorage.guest;
}

function show(next, message = "") {
  game = next;
  menu.hidden = Boolean(game);
  menu.inert = false;
  hud.hidden = !game;
  chat.hidden = true;
  problem.textContent = message;
  clear();
}

async function play(size) {
  localStorage.name = nameBox.value.trim();
  menu.inert = true;
  try {
    const match = size > 0 ? { size } : undefined;
    const client = await connect({
      match,
      guest: guestSecret(),
      args: { name: localStorage.name },
    });
    client.on(
      "close",
      (error) => game?.client === client && show(undefined, error?.message ?? game.outcome),
    );
    show(new Game(client));
  } catch (error) {
    show(undefined, error.message);
  }
}

function leave() {
  game?.client.close();
  show(undefined);
}

function frame() {
  requestAnimationFrame(frame);
  game?.frame();
}

menu.addEventListener("submit", (event) => {
  event.preventDefault();
  play(Number(event.submitter.value));
});
chat.addEventListener("submit", (event) => {
  event.preventDefault();
  if (chatBox.value.trim()) {
    game.client.send("say", { text: chatBox.value }).catch(console.error);
  }
  chatBox.value = "";
  chat.hidden = true;
});
addEventListener("keydown", (event) => {
  if (event.key === "Escape" && !chat.hidden) {
    chat.hidden = true;
  } else if (event.key === "Escape") {
    leave();
  } else if (event.key === "Enter" && game && chat.hidden) {
    event.preventDefault();
    chat.hidden = false;
    chatBox.focus();
  }
});
// A hidden tab draws no frames, and would go on sending the keys that were last held.
addEventListener("blur", () => game?.client.setInput(readInput()));
addEventListener("pagehide", leave);

nameBox.value = localStorage.name ?? "";
frame();
