// The line over the map: what is wrong with the connection, or the last thing that failed.
import type { Client } from "@orrery/client";

import { forgetToken } from "../credentials.js";
import { find } from "../dom.js";
import { messageOf } from "../format.js";

const COMPLAINT_MS = 6000;
const PATIENCE_MS = 1500;

export class Banner {
  readonly #element = find("#banner");
  #timer = 0;

  constructor(private readonly client: Client) {
    this.#showStatusIn(PATIENCE_MS);
    client.on("status", () => this.#showStatusIn(0));
    client.on("close", (error) => {
      if (error?.code === "unauthorized") {
        forgetToken();
      }
      this.#show(error && `Disconnected: ${error.message}. Reload the page to try again.`);
    });
  }

  complain(error: unknown): void {
    if (this.client.status !== "closed") {
      this.#show(messageOf(error));
      this.#showStatusIn(COMPLAINT_MS);
    }
  }

  #show(text: string | undefined): void {
    clearTimeout(this.#timer);
    this.#element.hidden = text === undefined;
    this.#element.textContent = text ?? "";
  }

  #showStatusIn(delayMs: number): void {
    clearTimeout(this.#timer);
    this.#timer = window.setTimeout(() => this.#show(this.#status()), delayMs);
  }

  #status(): string | undefined {
    const { status, id } = this.client;
    if (status === "connecting") {
      return id ? "The world is paused, and a player joins at its next tick." : "Connecting…";
    }
    return status === "reconnecting" ? "The connection broke. Reconnecting…" : undefined;
  }
}
