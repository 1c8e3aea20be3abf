// The status bar item: whether Ropewalk is idle, at work, waiting for the user or unable to run.

import { Disposable, StatusBarAlignment, ThemeColor, window } from "vscode";
import type { Conversation } from "./conversation";
import type { Store } from "./store";

function describe({
  obstacle,
  requests: [request],
  activity,
  progress,
  status,
}: Conversation): [text: string, tooltip: string] {
  if (obstacle) return ["$(circle-slash) Ropewalk", obstacle.text];
  if (request) return ["$(bell-dot) Ropewalk is waiting", request.title];
  if (activity) return ["$(loading~spin) Ropewalk", `${progress ?? activity}…`];
  if (!status) return ["$(comment-discussion) Ropewalk", "Open the chat"];
  return [`$(comment-discussion) Ropewalk: ${status.mode}`, `${status.provider} ${status.model}`];
}

export function showStatus(store: Store): Disposable {
  const item = window.createStatusBarItem("status", StatusBarAlignment.Right);
  item.name = "Ropewalk";
  item.command = "ropewalk.openChat";
  const update = () => {
    const [text, tooltip] = describe(store.state);
    // Every assignment is a message to the window, and a reply streams many events.
    if (text === item.text && tooltip === item.tooltip) return;
    [item.text, item.tooltip] = [text, tooltip];
    item.backgroundColor = store.state.requests.length
      ? new ThemeColor("statusBarItem.warningBackground")
      : undefined;
  };
  update();
  item.show();
  return Disposable.from(item, store.onEvent(update));
}
