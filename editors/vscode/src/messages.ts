// What the extension and its chat view say to each other.

import type { Conversation, Event } from "./conversation";
import type { Answer, Completions } from "./protocol";

export type ToView =
  | { type: "conversation"; conversation: Conversation }
  | { type: "event"; event: Event }
  /** Where the user is in the editor, such as `cart.js:4-9`. */
  | { type: "place"; place: string }
  | { type: "completions"; text: string; completions: Completions }
  /** Focuses the composer. */
  | { type: "compose" };

export type FromView =
  | { type: "ready" | "cancel" }
  | { type: "prompt" | "complete" | "copy"; text: string }
  | { type: "answer"; answer: Answer }
  /** Shows a waiting request's changes, or else the last turn's. */
  | { type: "review"; id?: number; file?: number }
  | { type: "open"; path: string }
  /** By its place in the obstacle's list: the view cannot name a command. */
  | { type: "remedy"; index: number };
