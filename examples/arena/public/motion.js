// One tick of motion.lua, for one's own fighter. Where the two differ, the server wins.
export const RADIUS = 10;
export const MAP_SIZE = 800;
const THRUST = 600;
const DRAG = 3;

function bump(body, wall) {
  const depth = (axis) => wall.size[axis] + RADIUS - Math.abs(body.at[axis] - wall.at[axis]);
  const axis = depth("x") < depth("y") ? "x" : "y";
  if (depth(axis) > 0) {
    body.at[axis] += body.at[axis] < wall.at[axis] ? -depth(axis) : depth(axis);
    body.speed[axis] = 0;
  }
}

function confine(body, axis) {
  const inside = Math.min(Math.max(body.at[axis], RADIUS), MAP_SIZE - RADIUS);
  body.speed[axis] = inside === body.at[axis] ? body.speed[axis] : 0;
  body.at[axis] = inside;
}

export function predictOwnBody(client, walls) {
  function read() {
    const [me] = client.owned("Position", "Velocity", "Health");
    return me && { at: me.get("Position"), speed: me.get("Velocity") };
  }

  function step({ at, speed }, input, dt) {
    const push = (THRUST * dt) / Math.max(1, Math.hypot(input.x, input.y));
    const body = { at: {}, speed: {} };
    for (const axis of ["x", "y"]) {
      body.speed[axis] = speed[axis] * Math.exp(-DRAG * dt) + input[axis] * push;
      body.at[axis] = at[axis] + body.speed[axis] * dt;
    }
    walls.forEach((wall) => bump(body, wall));
    confine(body, "x");
    confine(body, "y");
    return body;
  }

  return client.predict(read, step, { jump: 100 });
}
