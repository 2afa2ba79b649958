import type { Frame, HttpRequest } from "../interaction/types.ts";
import { type Difference, fieldDifferences } from "../match/differences.ts";
import type { Fields } from "../match/fields.ts";
import { type IdChanges, messageWithIds, noteIdChanges } from "../match/json-rpc.ts";
import { messageFields } from "../match/request-fields.ts";
import { applyRules, type Rules } from "../match/rules.ts";
import type { Reply } from "./tape.ts";

export interface WrongMessage {
  readonly reason: string;
  readonly differences: readonly Difference[];
  /** The handshake with the message as its body, for the report. */
  readonly request: HttpRequest;
}

/** The replay of one WebSocket or gRPC stream: each recorded answer follows the message that preceded it. */
export class Conversation {
  readonly position: number;
  readonly #request: HttpRequest;
  readonly #frames: readonly Frame[];
  readonly #rules: Rules;
  readonly #ids: IdChanges = new Map();
  #next = 0;
  #heard = 0;

  constructor(position: number, request: HttpRequest, frames: readonly Frame[], rules: Rules) {
    this.position = position;
    this.#request = request;
    this.#frames = frames;
    this.#rules = rules;
  }

  /** The recorded messages that the client has yet to send. */
  get unsaid(): number {
    return this.#frames.slice(this.#next).filter(({ from, kind }) => from === "client" && kind !== "close").length;
  }

  /** What the server says before it waits for the client again. */
  speak(): Frame[] {
    const said: Frame[] = [];
    for (let frame = this.#frames[this.#next]; frame?.from === "server"; frame = this.#frames[++this.#next]) {
      said.push({ ...frame, data: messageWithIds(frame.data, this.#ids) });
    }
    return said;
  }

  hear(frame: Frame): Reply | WrongMessage {
    const expected = this.#frames[this.#next];
    // Hanging up early is not a wrong message: what it leaves unsaid is reported at the end.
    if (frame.kind === "close" && expected?.kind !== "close") return { frames: [], state: "done" };
    const wrong = frame.kind === "close" ? undefined : this.#compare(frame, expected);
    if (wrong) return wrong;
    this.#next++;
    return { frames: this.speak(), state: this.#next < this.#frames.length ? "open" : "done" };
  }

  #compare(frame: Frame, expected: Frame | undefined): WrongMessage | undefined {
    const number = ++this.#heard;
    const request = { ...this.#request, body: frame.data };
    if (!expected || expected.kind === "close") {
      return { request, differences: [], reason: `the client's message ${number} is one more than was recorded` };
    }
    const fieldsOf = ({ data }: Frame): Fields => applyRules(messageFields(data, ""), this.#rules);
    const differences = fieldDifferences(fieldsOf(expected), fieldsOf(frame));
    if (differences.length > 0 || frame.kind !== expected.kind) {
      return { request, differences, reason: `the client's message ${number} is not the recorded one` };
    }
    noteIdChanges(expected.data, frame.data, this.#ids);
    return undefined;
  }
}
