// bounce.lua on plain objects, for V8. Prints the nanoseconds of CPU in the best round of ticks, and
// the sum of the positions.
const [COUNT, SIDE, TICKS, ROUNDS] = [10000, 100, 30, 30];

function tick(world, positions, velocities) {
  for (let n = 0; n < COUNT; n++) {
    const position = positions[n];
    const velocity = velocities[n];
    position.x += velocity.x * world.dt;
    position.y += velocity.y * world.dt;
    if (position.x < 0 || position.x > SIDE) {
      velocity.x = -velocity.x;
    }
    if (position.y < 0 || position.y > SIDE) {
      velocity.y = -velocity.y;
    }
  }
}

function cpuNanoseconds() {
  const { user, system } = process.cpuUsage();
  return (user + system) * 1000;
}

const numbers = Array.from({ length: COUNT }, (_, index) => index + 1);
let [best, sum] = [Infinity, 0];
for (let round = 0; round < ROUNDS; round++) {
  const positions = numbers.map((n) => ({ x: n % SIDE, y: Math.floor(n / SIDE) }));
  const velocities = numbers.map((n) => ({ x: (n % 61) - 30, y: (n % 59) - 29 }));
  const start = cpuNanoseconds();
  for (let i = 0; i < TICKS; i++) {
    tick({ dt: 1 / 32 }, positions, velocities);
  }
  best = Math.min(best, cpuNanoseconds() - start);
  sum = positions.reduce((total, { x, y }) => total + x + y, 0);
}
console.log(best, sum);
