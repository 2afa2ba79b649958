import { readFileSync } from "node:fs";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { API, taped } from "../support/api.ts";
import { jwtOf, random } from "./support.ts";

beforeEach(() => void vi.stubEnv("OFFTAPE_MODE", ""));
afterEach(() => void vi.unstubAllEnvs());

const [KEY, TOKEN] = [random("key"), random("token")];
const get = async (path, options) => (await fetch(new URL(path, API), options)).text();

/** Records `program` against `handle`, and gives the cassette's text and a way to replay it. */
async function recorded(handle, program) {
  const tape = await taped(handle);
  await tape.record(program);
  return { text: readFileSync(tape.path, "utf8"), replay: (other = program) => tape.open("replay", other) };
}

test("an OAuth exchange and the call after it replay with a dummy, and the token still decodes", async () => {
  const program = (secret, bearer) => async () => {
    const body = new URLSearchParams({ grant_type: "client_credentials", client_secret: secret });
    const token = JSON.parse(await get("/oauth/token", { method: "POST", body })).access_token;
    const { sub } = JSON.parse(Buffer.from(token.split(".")[1], "base64url"));
    return get(`/users/${sub}`, { headers: { authorization: `Bearer ${bearer ?? token}` } });
  };
  const tape = await recorded(
    ({ method }) => (method === "POST" ? { access_token: jwtOf({ sub: "ann" }, TOKEN) } : { ok: 1 }),
    program(KEY),
  );
  expect(tape.text).not.toMatch(new RegExp(`${KEY}|${TOKEN}|authorization`, "i"));
  expect(await tape.replay(program("dummy"))).toBe('{"ok":1}');
  await expect(tape.replay(program("dummy", "not-the-one-handed-out"))).rejects.toMatchObject({
    code: "ERR_OFFTAPE_MISS",
  });
});

test("two users' tokens and cookies stay apart, in whatever order they are used", async () => {
  const program = (order) => async () => {
    const headers = {};
    for (const user of ["ann", "bob"]) {
      const response = await fetch(`${API}/login?user=${user}`);
      headers[user] = [
        { "x-token": (await response.json()).token },
        { cookie: response.headers.getSetCookie()[0].split(";")[0] },
      ];
    }
    const seen = [];
    for (const user of order) for (const sent of headers[user]) seen.push(await get("/me", { headers: sent }));
    return seen.map((text) => JSON.parse(text).user);
  };
  const tape = await recorded(
    ({ url, headers }, response) => {
      if (url === "/me") return { user: (headers["x-token"] ?? headers.cookie).slice(-3) };
      response.setHeader("set-cookie", `sid=${KEY}${url.slice(-3)}; HttpOnly`);
      return { token: TOKEN + url.slice(-3) };
    },
    program(["ann", "bob"]),
  );
  expect(tape.text).not.toMatch(new RegExp(`${KEY}|${TOKEN}`));
  expect(await tape.replay(program(["bob", "ann"]))).toEqual(["bob", "bob", "ann", "ann"]);
});

test("a presigned URL in a JSON string loses its signature and can still be followed", async () => {
  const link = `${API}/files/a.txt?X-Amz-Expires=60\\u0026X-Amz-Signature=${TOKEN}\\u0026sig=${KEY}%3D`;
  const tape = await recorded(
    ({ url }, response) => void response.end(url === "/link" ? `{"url":"${link}"}` : "the file"),
    async () => get(JSON.parse(await get("/link")).url),
  );
  expect(tape.text).not.toMatch(new RegExp(`${KEY}|${TOKEN}`));
  expect(await tape.replay()).toBe("the file");
});

test("a token in the path replays with a dummy, and the echo of the path is the live one", async () => {
  const tape = await recorded(
    ({ url }) => ({ url }),
    () => get("/bot123:abc/getMe"),
  );
  expect(tape.text).not.toMatch(/123:abc|getMe/);
  expect(await tape.replay(() => get("/botdummy/getMe"))).toBe('{"url":"/botdummy/getMe"}');
  await expect(tape.replay(() => get("/botdummy/logOut"))).rejects.toMatchObject({ code: "ERR_OFFTAPE_MISS" });
});

test("a plain password wipes no other text, so another prompt is still a miss", async () => {
  const ask = (prompt) => () => get("/ask", { method: "POST", body: JSON.stringify({ password: "test", prompt }) });
  const tape = await recorded(() => ({ token: "Hello", text: "Hello, the latest test" }), ask("test"));
  expect(await tape.replay()).toBe('{"token":"[redacted]","text":"Hello, the latest test"}');
  await expect(tape.replay(ask("other"))).rejects.toMatchObject({ code: "ERR_OFFTAPE_MISS" });
});

test("a webhook from the environment replays with the variable unset", async () => {
  vi.stubEnv("CHAT_WEBHOOK_URL", `${API}/services/T000/${KEY}`);
  const tape = await recorded(
    () => ({ ok: 1 }),
    () => get(process.env.CHAT_WEBHOOK_URL, { method: "POST", body: "hi" }),
  );
  vi.stubEnv("CHAT_WEBHOOK_URL", undefined);
  expect(tape.text).not.toMatch(new RegExp(`${KEY}|T000`));
  expect(await tape.replay()).toBe('{"ok":1}');
});

test.each(["value", "api_key"])("a key that a response echoes as %s before it is first sent replays", async (name) => {
  const program = (key) => async () => {
    const listed = JSON.parse(await get("/keys"))[name];
    return get("/me", { headers: { "x-api-key": key ?? listed } });
  };
  const tape = await recorded(({ url }) => (url === "/keys" ? { [name]: KEY } : { ok: 1 }), program(KEY));
  expect(tape.text).not.toContain(KEY);
  for (const key of [KEY, "dummy", undefined]) expect(await tape.replay(program(key))).toBe('{"ok":1}');
});

test("a token that is sent back in a URL inside a value matches", async () => {
  const tape = await recorded(
    () => ({ token: TOKEN }),
    async () => {
      const next = `https://app.test/?t=${encodeURIComponent(JSON.parse(await get("/login")).token)}`;
      return get(`/go?${new URLSearchParams({ next })}`, { method: "POST", body: JSON.stringify({ next }) });
    },
  );
  expect(await tape.replay()).toBe('{"token":"[redacted-1]"}');
});

test("a miss does not show a webhook's path", async () => {
  const post = (secret) => () => get(`/hooks/${secret}`, { method: "POST" });
  const { message } = await (await recorded(() => ({}), post(KEY))).replay(post(TOKEN)).catch((error) => error);
  expect(message).toContain("/hooks/[redacted]");
  expect(message).not.toContain(TOKEN);
});
