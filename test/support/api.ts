import { join } from "node:path";
import { withCassette } from "offtape";
import { expect } from "vitest";
import { origin } from "./origin.ts";
import { scratch } from "./run.ts";

export const API = "https://api.example.test";

/** Calls the API and gives the status and the text. An object as `body` is sent as JSON. */
export async function call(path, { body, headers, ...init } = {}) {
  const isJson = body?.constructor === Object || Array.isArray(body);
  const response = await fetch(API + path, {
    method: body === undefined ? "GET" : "POST",
    headers: { ...(isJson && { "content-type": "application/json" }), ...headers },
    body: isJson ? JSON.stringify(body) : body,
    ...init,
  });
  return { status: response.status, text: await response.text() };
}

/** A stand-in for `API` that by default numbers its answers, and a file to record it in. */
export async function taped(handle = undefined, file = "tape.json") {
  let answers = 0;
  const server = await origin(handle ?? (() => ({ n: ++answers })));
  const path = join(scratch(), file);
  const upstream = `${API}=${server.url}`;
  const open = (mode, callback, options = {}) => withCassette(path, { mode, upstream, ...options }, callback);
  return {
    path,
    server,
    upstream,
    open,
    record: (callback, options = {}) => open("record", callback, options),
    /** Gives `{ value }` or `{ error }`, having checked that nothing reached the server. */
    async replay(callback, options = {}) {
      const before = server.hits.length;
      const result = await open("replay", callback, options).then(
        (value) => ({ value }),
        (error) => ({ error }),
      );
      expect(server.hits.length).toBe(before);
      return result;
    },
  };
}
