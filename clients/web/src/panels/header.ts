import type { Context } from "../context.js";
import { forgetToken, useToken } from "../credentials.js";
import { find, setText } from "../dom.js";
import { showCount } from "../format.js";
import type { Monitor } from "../monitor.js";

function offerSignIn({ client, hasToken }: Context): void {
  const button = find("#sign-in");
  const dialog = find<HTMLDialogElement>("#token-dialog");
  const offerToken = (): void => {
    button.textContent = "Token…";
    button.onclick = () => dialog.showModal();
  };
  button.textContent = "Sign out";
  button.onclick = () => {
    forgetToken();
    location.reload();
  };
  if (!hasToken) {
    offerToken();
  }
  client.on("close", (error) => error?.code === "unauthorized" && offerToken());
  find("#cancel").onclick = () => dialog.close();
  find("#token-dialog form").onsubmit = () =>
    useToken(find<HTMLInputElement>("#token").value.trim());
}

function describeRole({ client, isAdmin }: Context): string {
  if (client.status !== "open") {
    return client.status;
  }
  return client.id ? `player ${client.id}` : isAdmin ? "admin" : "spectator";
}

export function showHeader(context: Context, monitor: Monitor): void {
  const { client } = context;
  const control = (action: string): void => {
    client
      .control(action)
      .then(() => monitor.readStatus())
      .catch(context.complain);
  };
  find("#pause").onclick = () => control(monitor.status?.paused ? "resume" : "pause");
  find("#step").onclick = () => control("step");
  offerSignIn(context);

  context.onRefresh(() => {
    const { status } = monitor;
    const rate = client.world && `${client.clock.rate} Hz`;
    const place = [status?.game, client.world, status?.replay && "replay", rate];
    setText(find("#place"), place.filter(Boolean).join(" · "));
    setText(find("#pause"), status?.paused ? "Resume" : "Pause");
    find("#pause").classList.toggle("primary", status?.paused ?? false);
    find("#transport").hidden = !status;
    setText(find("#tick"), showCount(client.replica.tick));
    setText(find("#count"), showCount(Math.max(0, client.replica.size - 1)));
    setText(find("#round-trip"), `${Math.round(client.clock.roundTripMs)} ms`);
    setText(find("#status"), describeRole(context));
    find("#status").dataset.status = client.status;
  });
}
