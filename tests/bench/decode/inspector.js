// The inspector's frame rate at 100,000 entities, while its map zooms in and out:
//   ./dev build && tests/web/prepare && ORRERY_PROGRAMS=build/bin node tests/bench/decode/inspector.js
/* global document, requestAnimationFrame, WheelEvent */
import test from "node:test";

import { openAsAdmin, waitForText } from "../../web/harness/browser.js";
import { start } from "../../web/harness/server.js";

const WARMUP_MS = 3000;
const MEASURED_MS = 10_000;

/** Runs in the page. */
async function zoomFor(lengthMs) {
  const map = document.querySelector("#shapes");
  const readTick = () => Number(document.querySelector("#tick").textContent.replaceAll(",", ""));
  const firstTick = readTick();
  const times = [await new Promise(requestAnimationFrame)];
  while (times.at(-1) - times[0] < lengthMs) {
    const deltaY = 20 * Math.sin(times.length / 20 + Math.PI / 2);
    map.dispatchEvent(new WheelEvent("wheel", { deltaY, clientX: 640, clientY: 330 }));
    times.push(await new Promise(requestAnimationFrame));
  }
  return { times, ticks: readTick() - firstTick };
}

test("the inspector at 100,000 entities", async (t) => {
  const server = await start(t, "serve", "swarm", "--set", "entities=100000");
  const page = await openAsAdmin(t, server.url);
  await waitForText(page, "#count", "100,000");
  await page.evaluate(zoomFor, WARMUP_MS);
  const { times, ticks } = await page.evaluate(zoomFor, MEASURED_MS);
  const gaps = times
    .slice(1)
    .map((ms, i) => ms - times[i])
    .sort((a, b) => a - b);
  const perSecond = (count) => ((1000 * count) / (times.at(-1) - times[0])).toFixed(1);
  const slowMs = gaps[Math.floor(gaps.length * 0.99)].toFixed(0);
  t.diagnostic(
    `${perSecond(gaps.length)} frames and ${perSecond(ticks)} ticks a second; p99 frame ${slowMs} ms`,
  );
});
