// The keyboard and the mouse. Keys go by their place, so WASD works on any layout.
const CLICK_MS = 50; // a click counts for this long at least, or it could fall between two ticks

const held = new Set();
const pointer = { x: 0, y: 0 };
let clickedMs = -Infinity;

const isHeld = (...codes) => codes.some((code) => held.has(code));

addEventListener("keydown", ({ code, target }) => target.matches("input") || held.add(code));
addEventListener("keyup", ({ code }) => held.delete(code));
addEventListener("mousedown", ({ button, target }) => {
  if (target.matches("canvas")) {
    held.add(`Mouse${button}`);
    clickedMs = button === 0 ? performance.now() : clickedMs;
  }
});
addEventListener("mouseup", ({ button }) => held.delete(`Mouse${button}`));
addEventListener("mousemove", ({ clientX, clientY }) => {
  pointer.x = clientX - innerWidth / 2;
  pointer.y = clientY - innerHeight / 2;
});
addEventListener("blur", () => held.clear());
addEventListener(
  "contextmenu",
  (event) => event.target.matches("canvas") && event.preventDefault(),
);

/** One's own fighter is always in the middle of the window. */
export function readInput() {
  const angle = Math.atan2(pointer.y, pointer.x);
  return {
    x: isHeld("KeyD", "ArrowRight") - isHeld("KeyA", "ArrowLeft"),
    y: isHeld("KeyS", "ArrowDown") - isHeld("KeyW", "ArrowUp"),
    aim_x: Math.cos(angle),
    aim_y: Math.sin(angle),
    shoot: isHeld("Mouse0") || performance.now() - clickedMs < CLICK_MS,
  };
}

export function wantsSlowShot() {
  return isHeld("Mouse2", "Space");
}
