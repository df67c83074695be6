// CPU time by system, command and line of Lua. The world is profiled only while this is open.
import type { Context } from "../context.js";
import { button, dim, find, make, patch, table } from "../dom.js";
import { showCount, showNanoseconds } from "../format.js";
import type { Monitor } from "../monitor.js";
import { Report } from "./report.js";

const INTERVAL_MS = 500;
const MAX_ROWS = 50;

interface Cost {
  kind: string;
  name: string;
  cpu_ns: number;
  count: number;
}

interface Calls {
  about: string;
  translated: number;
  interpreted: number;
}

interface Profile {
  ticks: number;
  cpu_ns: number;
  rows: Cost[];
  functions: Calls[];
}

function costTable(profile: Profile, costs: Cost[], heads: [string, string]): HTMLElement {
  const rows = costs.slice(0, MAX_ROWS).map(({ kind, name, cpu_ns, count }) => {
    const share = cpu_ns / Math.max(1, profile.cpu_ns);
    const bar = make("div", { className: "bar" });
    bar.style.width = `${Math.min(100, share * 100)}%`;
    return [
      make("span", {}, kind !== "line" && dim(`${kind} `), name),
      showNanoseconds(cpu_ns / profile.ticks),
      `${(share * 100).toFixed(1)}%`,
      bar,
      showCount(count),
    ];
  });
  return table([heads[0], "a tick", "share", "", heads[1]], rows);
}

function callTable(functions: Calls[]): HTMLElement {
  const rows = functions.map(({ about, translated, interpreted }) => {
    const count = translated + interpreted;
    return [
      about,
      count > 0 ? `${((100 * translated) / count).toFixed(1)}%` : "",
      showCount(count),
    ];
  });
  return table(["function of Lua", "translated", "calls"], rows);
}

function contentOf(profile: Profile | undefined): HTMLElement[] {
  if (!profile?.ticks) {
    return [dim("The profile begins with the next tick.")];
  }
  const { ticks, cpu_ns, rows, functions } = profile;
  const lines = rows.filter(({ kind }) => kind === "line");
  const parts = rows.filter(({ kind }) => kind !== "line");
  const each = showNanoseconds(cpu_ns / ticks);
  return [
    make("p", {}, `${each} of CPU time a tick, over ${showCount(ticks)} ticks`),
    costTable(profile, parts, ["part", "runs"]),
    lines.length > 0
      ? costTable(profile, lines, ["line of Lua", "samples"])
      : dim("No line of Lua has been sampled. There is a sample for each 10 ms that Lua runs."),
    ...(functions.length > 0 ? [callTable(functions)] : []),
  ];
}

export function offerProfile(context: Context, monitor: Monitor): void {
  const { client } = context;
  const report = new Report("profile", "Profile");

  async function ask(): Promise<void> {
    patch(report.body, contentOf((await client.control("profile")) as Profile));
  }

  const askNow = context.poll(INTERVAL_MS, ask, () => report.dialog.open);
  const opener = button("Profile", () => {
    patch(report.body, contentOf(undefined));
    report.dialog.showModal();
    askNow();
  });
  report.dialog.onclose = () => void context.control("profile", { seconds: 0 }).catch(() => {});
  find("#transport").append(opener);
  context.onRefresh(() => (opener.hidden = !monitor.isLive));
}
