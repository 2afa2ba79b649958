import { cutInto, NO_BYTES } from "../../interaction/body.ts";
import type { HttpRequest } from "../../interaction/types.ts";
import { builtin, realGlobal } from "../node/platform.ts";
import type { Answer } from "./answer.ts";

export type Respond = (request: HttpRequest, answer: Answer, signal: AbortSignal | undefined) => Response;

const NULL_BODY_STATUSES = new Set([204, 205, 304]);

function streamOf({ body, sizes = [] }: Pick<Answer, "body" | "sizes">, signal?: AbortSignal): ReadableStream {
  const left = cutInto(body, sizes)
    .filter(({ length }) => length > 0)
    .reverse();
  return new (builtin("node:stream/web").ReadableStream)({
    type: "bytes",
    pull(controller) {
      signal?.throwIfAborted();
      const piece = left.pop();
      if (piece) return controller.enqueue(new Uint8Array(piece));
      controller.close();
      controller.byobRequest?.respond(0);
    },
  }) as ReadableStream;
}

function textOf(bytes: Buffer): string {
  const hasBom = bytes[0] === 0xef && bytes[1] === 0xbb && bytes[2] === 0xbf;
  return bytes.toString("utf8", hasBom ? 3 : 0);
}

function refuseChange(): never {
  throw new TypeError("immutable");
}

/**
 * Makes responses like those of `fetch`. A body's stream costs more than all the rest of a replayed call, so there is
 * none until the program asks for more than the whole text or JSON.
 */
export function responder(Native: typeof Response): Respond {
  const Base = Native as new (body: null, init: ResponseInit) => object;
  const headersPrototype: object = Object.getPrototypeOf(new Native().headers);
  const fixed = { value: refuseChange, writable: true, configurable: true };
  const fixedHeaders: object = Object.create(headersPrototype, { set: fixed, append: fixed, delete: fixed });

  class Replayed extends Base {
    readonly #request: HttpRequest;
    readonly #answer: Answer;
    readonly #signal: AbortSignal | undefined;
    #streamed: Response | undefined;
    #isTaken = false;

    constructor(request: HttpRequest, answer: Answer, signal: AbortSignal | undefined) {
      super(null, { status: answer.status, statusText: answer.statusText });
      const { headers } = this as unknown as Response;
      for (const [name, value] of answer.headers) headers.append(name, value);
      Object.setPrototypeOf(headers, fixedHeaders);
      this.#request = request;
      this.#answer = answer;
      this.#signal = signal;
      if (request.method === "HEAD" || NULL_BODY_STATUSES.has(answer.status))
        this.#streamed = new Native(null, { headers });
    }

    /** An ordinary response that holds the body. */
    #stream(): Response {
      if (this.#streamed) return this.#streamed;
      const body = this.#isTaken ? streamOf({ body: NO_BYTES }) : streamOf(this.#answer, this.#signal);
      this.#streamed = new Native(body, { headers: (this as unknown as Response).headers });
      if (this.#isTaken) void this.#streamed.arrayBuffer();
      return this.#streamed;
    }

    #take(): Buffer | undefined {
      if (this.#streamed || this.#isTaken || this.#signal?.aborted) return undefined;
      this.#isTaken = true;
      return this.#answer.body;
    }

    get url(): string {
      return this.#request.url;
    }

    get type(): string {
      return "basic";
    }

    get body(): ReadableStream | null {
      return this.#stream().body;
    }

    get bodyUsed(): boolean {
      return this.#streamed?.bodyUsed ?? this.#isTaken;
    }

    async text(): Promise<string> {
      const bytes = this.#take();
      return bytes ? textOf(bytes) : this.#stream().text();
    }

    async json(): Promise<unknown> {
      const bytes = this.#take();
      return bytes ? realGlobal.JSON.parse(textOf(bytes)) : this.#stream().json();
    }

    async arrayBuffer(): Promise<ArrayBuffer> {
      const bytes = this.#take();
      return bytes ? new realGlobal.Uint8Array(bytes).buffer : this.#stream().arrayBuffer();
    }

    async bytes(): Promise<Uint8Array> {
      return new realGlobal.Uint8Array(await this.arrayBuffer());
    }

    blob(): Promise<Blob> {
      return this.#stream().blob();
    }

    formData(): Promise<FormData> {
      return this.#stream().formData();
    }

    clone(): Replayed {
      const copy = new Replayed(this.#request, this.#answer, this.#signal);
      if (this.#streamed || this.#isTaken) copy.#streamed = this.#stream().clone();
      return copy;
    }
  }
  Object.defineProperty(Replayed.prototype, "constructor", { value: Native });
  return (request, answer, signal) => new Replayed(request, answer, signal) as unknown as Response;
}
