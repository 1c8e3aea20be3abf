// Hosts the chat view: passes events in, and carries out what the user does there.

import { commands, Disposable, env, Uri, type WebviewView, window } from "vscode";
import { uriOf } from "./documents";
import { focus, place } from "./focus";
import type { FromView, ToView } from "./messages";
import type { Review } from "./review";
import type { Server } from "./server";
import type { Store } from "./store";

const VIEW = "ropewalk.view";

/** These reorder the text around them, so a command could read as other than it runs. */
const DIRECTION_OVERRIDES = /[\u202a-\u202e\u2066-\u2069]/g;

export class Chat {
  private view?: WebviewView;

  constructor(
    private readonly store: Store,
    private readonly server: Server,
    private readonly review: Review,
    private readonly dist: Uri,
  ) {}

  register(): Disposable {
    const showPlace = () => this.post({ type: "place", place: place() });
    return Disposable.from(
      window.registerWebviewViewProvider(
        VIEW,
        { resolveWebviewView: (view) => this.adopt(view) },
        { webviewOptions: { retainContextWhenHidden: true } },
      ),
      window.onDidChangeActiveTextEditor(showPlace),
      window.onDidChangeTextEditorSelection(showPlace),
      this.store.onEvent((event) => {
        this.post({ type: "event", event });
        if (["request", "request_end", "connection"].includes(event.type)) this.showBadge();
      }),
    );
  }

  /** Brings the view up, with the caret in the composer. */
  async open(): Promise<void> {
    await commands.executeCommand(`${VIEW}.focus`);
    this.post({ type: "compose" });
  }

  /** Brings the view up, and leaves the caret where it is. */
  async reveal(): Promise<void> {
    await commands.executeCommand(`${VIEW}.focus`, { preserveFocus: true });
  }

  private adopt(view: WebviewView): void {
    const { webview } = view;
    const link = (name: string) => webview.asWebviewUri(Uri.joinPath(this.dist, name)).toString();
    const nonce = crypto.randomUUID();
    const policy = `default-src 'none'; base-uri 'none'; form-action 'none'; style-src ${webview.cspSource}; script-src 'nonce-${nonce}'`;
    webview.options = { enableScripts: true, enableCommandUris: false, localResourceRoots: [this.dist] };
    webview.html = `<!DOCTYPE html>
      <html lang="en">
        <head>
          <meta charset="utf-8">
          <meta http-equiv="Content-Security-Policy" content="${policy}">
          <link rel="stylesheet" href="${link("style.css")}">
        </head>
        <body><script nonce="${nonce}" src="${link("view.js")}"></script></body>
      </html>`;
    webview.onDidReceiveMessage((message: FromView) => this.receive(message).catch(this.store.refused));
    view.onDidDispose(() => (this.view = undefined));
    this.view = view;
    this.showBadge();
  }

  private async receive(message: FromView): Promise<unknown> {
    switch (message.type) {
      case "ready":
        this.post({ type: "conversation", conversation: this.store.state });
        this.post({ type: "place", place: place() });
        return;
      case "prompt":
        return this.prompt(message.text);
      case "complete": {
        const { text } = message;
        // Whatever is wrong is told when the message is sent, not at every key.
        const completions = await this.server
          .call("complete", { text })
          .catch(() => ({ typed: "", items: [] }));
        this.post({ type: "completions", text, completions });
        return;
      }
      case "answer":
        return this.server.call("answer", message.answer);
      case "cancel":
        return commands.executeCommand("ropewalk.cancel");
      case "review":
        return message.id === undefined
          ? commands.executeCommand("ropewalk.review")
          : this.review.open(message.id, message.file);
      case "open":
        return commands.executeCommand("vscode.open", uriOf(message.path));
      case "copy":
        return env.clipboard.writeText(message.text);
      case "remedy": {
        const remedy = this.store.state.obstacle?.remedies[message.index];
        return remedy && commands.executeCommand(remedy.command);
      }
    }
  }

  private async prompt(text: string): Promise<void> {
    // A command's arguments may hold a key, so only its name is shown.
    if (this.store.state.activity)
      this.store.dispatch({ type: "queued", text: /^\/\S+/.exec(text)?.[0] ?? text });
    try {
      await this.server.call("prompt", { text, focus: focus() });
    } catch (error) {
      this.store.dispatch({ type: "unsent", text });
      throw error;
    }
  }

  private showBadge(): void {
    const { requests } = this.store.state;
    if (this.view) this.view.badge = { value: requests.length, tooltip: requests[0]?.title ?? "" };
  }

  private post(message: ToView): void {
    void this.view?.webview.postMessage(JSON.stringify(message).replace(DIRECTION_OVERRIDES, "\ufffd"));
  }
}
