// Where the user types, with the server's completions for `/` and `@`, and the session's state below.

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Conversation } from "../src/conversation";
import type { Completions } from "../src/protocol";
import { send, useMessages } from "./host";

/** Completions, the text before the caret that they are for, and the one that is selected. */
type Menu = Completions & { text: string; selected: number };

export function Composer({ conversation }: { conversation: Conversation }) {
  const box = useRef<HTMLTextAreaElement>(null);
  const [menu, setMenu] = useState<Menu>();
  const [place, setPlace] = useState("");
  const beforeCaret = () => box.current?.value.slice(0, box.current.selectionStart) ?? "";

  useMessages((message) => {
    if (message.type === "place") setPlace(message.place);
    if (message.type === "completions" && message.text === beforeCaret()) {
      setMenu(
        message.completions.items.length
          ? { ...message.completions, text: message.text, selected: 0 }
          : undefined,
      );
    }
    if (message.type === "compose") box.current?.focus();
    if (message.type === "event" && message.event.type === "unsent" && box.current)
      box.current.value = `${message.event.text}\n${box.current.value}`.trimEnd();
  });
  // VS Code focuses the page, and only when the user asks for the view.
  useLayoutEffect(() => {
    const focus = () => {
      if (document.hasFocus() && document.activeElement === document.body) box.current?.focus();
    };
    focus();
    addEventListener("focus", focus);
    return () => removeEventListener("focus", focus);
  }, []);

  const complete = () => send({ type: "complete", text: beforeCaret() });

  const submit = () => {
    if (!box.current?.value.trim()) return;
    send({ type: "prompt", text: box.current.value.trim() });
    box.current.value = "";
    setMenu(undefined);
    document.querySelector("main")?.scrollTo({ top: 0 });
  };

  const accept = ({ text, typed, items }: Menu, index: number) => {
    const item = items[index]?.text;
    if (!item || !box.current?.value.startsWith(text)) return;
    // The word may have grown since the menu was made.
    const end = text.length + box.current.value.slice(text.length).search(/\s|$/);
    box.current.setRangeText(item.endsWith("/") ? item : `${item} `, text.length - typed.length, end, "end");
    setMenu(undefined);
    complete();
  };

  /** What a key does, if it is ours. */
  const action = ({ key, shiftKey, isComposing }: KeyboardEvent) => {
    if (shiftKey || isComposing) return;
    if (menu?.text === beforeCaret()) {
      const { items, selected, typed } = menu;
      const move = (step: number) => () =>
        setMenu({ ...menu, selected: (selected + step + items.length) % items.length });
      if (key === "ArrowDown") return move(1);
      if (key === "ArrowUp") return move(-1);
      if (key === "Tab" || (key === "Enter" && typed && items[selected]?.text !== typed))
        return () => accept(menu, selected);
    }
    if (key === "Enter") return submit;
    if (key === "Escape" && menu) return () => setMenu(undefined);
    if (key === "Escape" && conversation.activity) return () => send({ type: "cancel" });
  };

  return (
    <footer hidden={Boolean(conversation.obstacle)}>
      {menu && <Options menu={menu} onPick={(index) => accept(menu, index)} />}
      <div class="composer">
        <textarea
          ref={box}
          aria-label="Message"
          aria-controls="options"
          aria-activedescendant={menu && `option-${menu.selected}`}
          placeholder={
            conversation.activity ? "Add to the task, or Esc to stop" : "Ask, or describe a change"
          }
          onInput={complete}
          onBlur={() => setMenu(undefined)}
          onKeyDown={(event) => {
            const act = action(event);
            if (act) event.preventDefault();
            act?.();
          }}
        />
        <div class="tray">
          <span class="subject" title="The model is told where you are">
            {place}
          </span>
          {conversation.activity ? (
            <button class="secondary" onClick={() => send({ type: "cancel" })}>
              Stop
            </button>
          ) : (
            <button class="primary" onClick={submit}>
              Send
            </button>
          )}
        </div>
      </div>
      <Session {...conversation} />
    </footer>
  );
}

function Options({ menu: { items, selected }, onPick }: { menu: Menu; onPick: (index: number) => void }) {
  useLayoutEffect(
    () => document.getElementById(`option-${selected}`)?.scrollIntoView({ block: "nearest" }),
    [selected, items],
  );
  return (
    // The caret stays in the composer through a click.
    <ul id="options" role="listbox" onMouseDown={(event) => event.preventDefault()}>
      {items.map(({ text, detail }, index) => (
        <li
          id={`option-${index}`}
          class="row"
          role="option"
          aria-selected={index === selected}
          onClick={() => onPick(index)}
        >
          {text}
          <span class="subject">{detail}</span>
        </li>
      ))}
    </ul>
  );
}

function Session({ status, usage }: Conversation) {
  if (!status) return null;
  const tokens = usage?.input && usage.input + usage.output;
  const filled =
    tokens &&
    (status.window ? `${Math.round((100 * tokens) / status.window)}% of context` : `${tokens} tokens`);
  const cost = usage?.cost && `$${usage.cost.toFixed(2)}`;
  return (
    <div class="session">
      <button class="link" title="Change the mode" onClick={() => send({ type: "prompt", text: "/mode" })}>
        {status.mode}
      </button>
      <span class="subject">
        {[status.model || status.provider, filled, cost].filter(Boolean).join(" · ")}
      </span>
    </div>
  );
}
