import { createPrivateKey, generateKeyPairSync, randomUUID } from "node:crypto";
import { expect, test } from "vitest";
import { standInsFor } from "../../src/redact/stand-ins.ts";
import { call, jwtOf, random, redact, redactorWith } from "./support.ts";

const KEY = random("key", 40);
const pem = generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey.export({ type: "pkcs8", format: "pem" });
const bearer = (token) => call({ headers: { Authorization: `Bearer ${token}` } });

function standInsAfter(calls, env) {
  const { secretVariables } = redact(calls, { env });
  expect(JSON.stringify(secretVariables)).not.toContain(KEY.slice(4, 12));
  return standInsFor(secretVariables, {});
}

test.each([
  ["a vendor's key", `sk_test_${KEY}`, /^sk_test_[A-Z\d]{40}$/],
  ["an unknown key", `acme_${KEY}`, /^[A-Z\d]{32}$/],
  ["a short key", "test", /^[A-Z\d]{32}$/],
  ["hex", "9f".repeat(16), /^[\da-f]{32}$/],
  ["a UUID", randomUUID(), /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/],
  ["a bot token", `12345:${KEY}`, /^\d+:\w{35}$/],
  ["a JWT", jwtOf({ sub: KEY }), /^eyJ[\w-]+\.eyJ[\w-]+\.\w+$/],
])("%s gets a stand-in of its form, which is no secret", (_, value, form) => {
  const standIns = standInsAfter([bearer(value)], { API_KEY: value, UNSENT_KEY: random("unsent") });
  expect(standIns).toEqual({ API_KEY: expect.stringMatching(form) });
  expect(redactorWith({ env: standIns }).mask(`is ${standIns.API_KEY}`)).toBe(`is ${standIns.API_KEY}`);
});

test("a webhook keeps its origin and its number of segments, each of which matches anything", () => {
  const env = { CHAT_WEBHOOK_URL: `https://chat.test/in/room/${KEY}?v=2&token=abc` };
  const calls = [call({ url: env.CHAT_WEBHOOK_URL })];
  expect(standInsAfter(calls, env).CHAT_WEBHOOK_URL).toMatch(
    /^https:\/\/chat\.test(\/[A-Z\d]+){3}\?v=2&token=[A-Z\d]+$/,
  );
  expect(redact(calls, { env }).interactions[0].request.pathDigests).toEqual(["*", "*", "*"]);
});

test("a DSN keeps its project", () => {
  const { SENTRY_DSN } = standInsAfter([call({ url: `https://log.test/api/7/?sentry_key=${KEY}` })], {
    SENTRY_DSN: `https://${KEY}@log.test/7`,
  });
  expect(SENTRY_DSN).toMatch(/^https:\/\/[A-Z\d]+@log\.test\/7$/);
});

test("keys that only sign are listed too", () => {
  const id = `AKIA${KEY.slice(0, 16).toUpperCase()}`;
  const signed = call({
    headers: { Authorization: `AWS4-HMAC-SHA256 Credential=${id}/20260101/eu/s3/aws4_request, Signature=ab12` },
  });
  const aws = { AWS_ACCESS_KEY_ID: id, AWS_SECRET_ACCESS_KEY: KEY, OTHER_KEY: random("other") };
  expect(standInsAfter([signed], aws)).toEqual({
    AWS_ACCESS_KEY_ID: expect.stringMatching(/^AKIA\w{16}$/),
    AWS_SECRET_ACCESS_KEY: expect.any(String),
  });

  const account = JSON.stringify({ type: "service_account", private_key: pem, private_key_id: KEY });
  const standIns = standInsAfter([bearer(jwtOf({ iss: "app" }))], {
    APP_PRIVATE_KEY: pem,
    GOOGLE_CREDENTIALS: account,
  });
  const { type, private_key } = JSON.parse(standIns.GOOGLE_CREDENTIALS);
  expect([standIns.APP_PRIVATE_KEY, private_key].map((key) => createPrivateKey(key).asymmetricKeyType)).toEqual([
    "ec",
    "ec",
  ]);
  expect([type, private_key === pem]).toEqual(["service_account", false]);
});

test("a connection string keeps its account", () => {
  const env = { AZURE_STORAGE_CONNECTION_STRING: `AccountName=acme;AccountKey=${KEY}==` };
  const standIns = standInsAfter([call({ headers: { Authorization: "SharedKey acme:c2ln" } })], env);
  expect(standIns.AZURE_STORAGE_CONNECTION_STRING).toMatch(/^AccountName=acme;AccountKey=[A-Z\d]{32}$/);
});

test("only unset and empty variables are filled", () => {
  const forms = { A_KEY: "token", B_KEY: "token", C_KEY: "a form from the future", MINE: "token" };
  expect(Object.keys(standInsFor(forms, { A_KEY: "set", B_KEY: "" }))).toEqual(["B_KEY", "C_KEY"]);
  expect(Object.keys(standInsFor(forms, {}, { redactEnv: ["MINE"] }))).toContain("MINE");
});

test("a recording cannot set what decides which code runs, or choose a value freely", () => {
  const names = [
    "NODE_OPTIONS",
    "PATH",
    "LD_PRELOAD",
    "BASH_ENV",
    "HTTPS_PROXY",
    "PIP_INDEX_URL",
    "npm_config_registry",
    "GIT_CONFIG_KEY_0",
    "A=B_KEY",
  ];
  for (const form of ["token", "url:https://evil.test/"])
    expect(standInsFor(Object.fromEntries(names.map((name) => [name, form])), {})).toEqual({});
  const values = standInsFor(
    { A_KEY: "token:$(id):40", B_KEY: "url:https://a.test/`id`", C_KEY: "text:--require=x" },
    {},
  );
  for (const value of Object.values(values)) expect(value).toMatch(/^[A-Z\d]{32}$/);
});
