import { OrreryError } from "../errors.js";
import { socketUrl } from "./urls.js";

const TIMEOUT_MS = 15_000;

export interface WorldListing {
  world: string;
  open: boolean;
  players: number;
  max_players: number;
  params: Record<string, unknown>;
  meta: unknown;
}

/** The worlds that list themselves, for a lobby. `url` is as for `connect`. */
export async function listWorlds(url?: string): Promise<WorldListing[]> {
  const address = new URL("worlds", socketUrl(url).href.replace(/^ws/, "http"));
  try {
    const response = await fetch(address, { signal: AbortSignal.timeout(TIMEOUT_MS) });
    if (!response.ok) {
      throw new Error(`HTTP status ${response.status}`);
    }
    return (await response.json()) as WorldListing[];
  } catch (error) {
    throw new OrreryError("unreachable", `${address.href}: ${(error as Error).message}`);
  }
}
