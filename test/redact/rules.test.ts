import { generateKeyPairSync } from "node:crypto";
import { describe, expect, test } from "vitest";
import { countUrls, findSecrets } from "../../src/redact/findings.ts";
import { SHAPES } from "../../src/redact/shapes.ts";
import {
  base64,
  call,
  jwtOf,
  random,
  redact,
  redactorWith,
  settingsOf,
  stored,
  storedBody,
  textOf,
} from "./support.ts";

const KEY = `${random("key", 12)}/+=${random("rest", 12)}`;
const quoted = (text) => JSON.stringify(text);

/** In each example, «…» marks what must be removed. Everything else must stay, byte for byte. */
function expectRemoved(example, options) {
  const [live, expected] = [example.replace(/[«»]/g, ""), example.replace(/«[^»]*»/g, "[redacted]")];
  expect(storedBody(live, options)).toBe(expected);
  expect(redactorWith(options).mask(live)).toBe(expected);
  expect(storedBody(expected, options)).toBe(expected);
  expect(findSecrets(call({}, { body: expected }), settingsOf(options))).toEqual([]);
}

describe("by name", () => {
  test.each([
    '{"token":"«a»","apiKey":"«b»","X-Api-Key":"«c»","user[password]":"«d»","client.secret":"«e»","API Key":"«f»"}',
    '{"AWSSecretKey":"«a»","accesstoken":"«b»","private_key":"«c»","passwd":"«d»","credential":"«e»"}',
    '\ufeff{\r\n  "n": 1.10, "big": 1234567890123456789012, "é": "\\u00e9", "__proto__": 1, "n": 2,\r\n  "password" : "«p\\"w\\\\»"\r\n}',
    '{"\\u0070assword":"«a»","api\\u005fkey":"«b»","secre\\u0074":"«c»"}',
    '{"a":"{\\"b\\":\\"{\\\\\\"token\\\\\\":\\\\\\"«x»\\\\\\"}\\"}"}',
    '{"a":"{\\u0022token\\u0022:\\u0022«x»\\u0022}"}',
    'event: a\ndata: {"token":"«x»"}\n\ndata: {"secret":"«y»"}\n\n',
    '{"token":"«x»"}\n{"token":"«y»"}\n',
    '{"says":"json", oops "password": "«x»", "token":"«cut sho»',
    '{"credentials":{"user":"ann","pass":"«x»","more":[{"blob":"«y»"}],"expires":"soon","n":1},"after":"z"}',
    '{"api_keys":["«a»","«b»"]}',
    '[{"name":"DB_PASSWORD","value":"«x»"},["Authorization","«Bearer y»"]]',
    '{"card":{"number":"«4242 4242 4242 4242»","cvc":"«123»"},"number":"12"}',
    "{'password': '«x»'} { apiKey: '«y»' }",
    "<a><Password>«x&amp;y»</Password><wsse:Password Type='t'>\n «z»\n</wsse:Password><Token><![CDATA[«<t>»]]></Token></a>",
    '<login user="a" password="«x»"/><input name="csrf_token" type="hidden" value="«y»">',
    "<p>{&quot;token&quot;:&quot;«x»&quot;}</p>",
    '{"form":"password=«x»&user=ann","settings":"Password=«a&b»;Port=1"}',
    "see /?password=«voilà-tout» in PWD=/home/ann",
    "access_token=«x»&scope=a&user%5Bpassword%5D=«a%26b+c»&card%5Bnumber%5D=«4242424242424242»",
    "payload=%7B%22token%22%3A+%22«x»%22%7D&next=https%3A%2F%2Fa.test%2F%3Fkey%3D«y»%26b%3D1",
    '--b\r\nContent-Disposition: form-data; name="password"\r\n\r\n«x\r\n--y»\r\n--b\r\nContent-Disposition: form-data; name="a"\r\n\r\nb\r\n--b--',
    '{"u":"https://a.test/f?a=1\\u0026X-Amz-Signature=«ab»\\u0026sig=«c%2Bd»\\u0026key=«k»"}',
    '<a href="https://a.test/?a=1&amp;token=«x»&amp;key=«y»">[![b](https://a.test/?token=«z»)](https://b.test).</a>',
    "Server=db;Password=«x»;Port=1\nAPI_KEY=«y»\npassword: «hunter2»\nAuthorization: «Bearer abc123»",
  ])("removes %j", (example) => expectRemoved(example));

  test.each([
    '{"tokenCount":"a","max_tokens":5,"tokenizer":"b","key":"c","secretary":"d","token_type":"Bearer","token_url":"e"}',
    '{"token":null,"password":"","secret":false,"cookie":true,"credentials":{},"cost_per_token":0.2,"next_word_token":12}',
    '{"pageToken":"a","nextPageToken":"b","NextToken":"c","syncToken":"d","continuationToken":"e","progressToken":"f"}',
    '{"properties":{"password":{"type":["string","null"],"description":"Yours","minLength":8},"token":{"anyOf":[{"$ref":"#/a"}]}},"required":["password","token"]}',
    '{"dependencies":{"cookie":"^1.0.2"},"paths":{"/oauth/token":{"post":{"tags":["auth"]}}}}',
    "<p>Put &lt;token&gt; here</p><p>or <secret> there</p>",
    '{"content":[{"token":"Hello","logprob":-0.1}]}',
    '{"token":"https://auth.test/oauth/token","arn":"arn:aws:secretsmanager:eu-west-1:1:secret:prod/db-a1B2c3"}',
    '{"a":"Enter your password:","b":"/x?token=","c":["<token>","</token>"],"type":"token","value":"v"}',
    "const token = getToken1();\nlet password: string;\nUse Bearer <token> here. Unexpected token: '}'\nkey=a&signature=b",
  ])("leaves %j", (example) => expectRemoved(example));

  test("a number becomes a string, escaped as its place needs", () => {
    const body = JSON.parse(
      storedBody({ cvc: 123, number: 4242424242424242, inner: quoted({ password: 1234 }), echo: [4242424242424242] }),
    );
    expect(body).toEqual({
      cvc: "[redacted]",
      number: "[redacted]",
      inner: '{"password":"[redacted]"}',
      echo: ["[redacted]"],
    });
  });

  test("redact adds names and keep takes one away", () => {
    const options = { redact: ["customer_id", "pw", "contraseña"], keep: ["token"] };
    expectRemoved(
      '{"oldCustomerId":"«a»","customer-id":"«b»","PW":"«c»","contrase\\u00f1a":"«d»","token":"e","github_token":"«f»"}',
      options,
    );
  });

  test("nesting of any depth neither crashes nor hides a secret", () => {
    expectRemoved(`${'{"a":['.repeat(100_000)}{"token":"«x»"}${"]}".repeat(100_000)}`);
    expectRemoved(`{"secret":${"[".repeat(100_000)}"«x»"${"]".repeat(100_000)}}`);
    const wrap = (text, depth, escaped) => (depth === 0 ? text : wrap(`["${escaped(text)}"]`, depth - 1, escaped));
    expectRemoved(wrap('{"token":"«x»"}', 14, (text) => quoted(text).slice(1, -1)));
    const deep = wrap('{"token":"hidden"}', 50, (text) => text.replaceAll("\\", "\\u005c").replaceAll('"', "\\u0022"));
    expect(storedBody(deep)).not.toContain("hidden");
    expect(JSON.parse(storedBody(deep))).toHaveLength(1);
  });
});

describe("by value", () => {
  const env = { SERVICE_KEY: KEY };
  const everyByte = (spell) => [...Buffer.from(KEY)].map((byte) => spell(byte.toString(16))).join("");

  test.each([
    ["plain", KEY],
    ["percent-encoded", encodeURIComponent(KEY)],
    ["percent-encoded twice", encodeURIComponent(encodeURIComponent(KEY))],
    ["percent-encoded in part, in small letters", KEY.replace("/", "%2f")],
    ["with every byte percent-encoded", everyByte((hex) => `%${hex}`)],
    ["JSON-escaped", KEY.replace("/", "\\/").replace("+", "\\u002B")],
    ["with every byte JSON-escaped", everyByte((hex) => `\\u00${hex}`)],
    ["with entities", KEY.replace("/", "&#x2F;").replace("=", "&#61;")],
    ["with its plus read as a space", KEY.replace("+", " ")],
    ["in base64", base64(KEY)],
    ["in base64url", Buffer.from(KEY).toString("base64url")],
    ["in percent-encoded base64", encodeURIComponent(base64(KEY))],
  ])("removes an echo %s", (_, spelled) => expectRemoved(`{"error":"bad:\\n«${spelled}» sent"}`, { env }));

  test.each([0, 1, 2, 31])("a file in base64 still decodes, with %i bytes before the secret", (count) => {
    const file = (secret) => `${"#".repeat(count)}${secret}\n${"more lines\n".repeat(9)}`;
    const content = base64(file(KEY)).replace(/.{60}/g, "$&\n");
    const after = JSON.parse(storedBody({ content }, { env })).content;
    expect(Buffer.from(after, "base64").toString()).toBe(file("[redacted]".padEnd(KEY.length, "*")));
  });

  test("a key sent in a form, in JSON and in Basic auth, and echoed in a 401, is in no spelling", () => {
    const basic = base64(`user:${KEY}`);
    const form = { "content-type": "application/x-www-form-urlencoded" };
    const { interactions } = redact([
      call({ headers: form, body: `a=${encodeURIComponent(KEY)}&b=1` }),
      call({ body: { a: KEY } }),
      call({ headers: { authorization: `Basic ${basic}` } }, { status: 401, body: `no ${KEY} or ${basic}` }),
    ]);
    expect(interactions.map(({ request }) => request.body.toString())).toEqual([
      "a=[redacted]&b=1",
      '{"a":"[redacted]"}',
      "",
    ]);
    expect(interactions[2].outcome.body.toString()).toBe("no [redacted] or [redacted]");
  });

  test("a secret that a model streams a few characters at a time is removed, and the stream still adds up", () => {
    const fragments = quoted({ password: "hunter2", note: KEY }).match(/.{1,5}/g);
    const events = fragments.map((partial_json) => `data: ${quoted({ delta: { partial_json } })}\n\n`);
    const after = storedBody(events.join(""), { env }).trim().split("\n\n");
    const joined = after.map((event) => JSON.parse(event.slice(6)).delta.partial_json).join("");
    expect([after.length, joined]).toEqual([events.length, '{"password":"[redacted]","note":"[redacted]"}']);
  });

  test("short and word-like values go only from their own field", () => {
    expectRemoved(
      '{"password":"«test»","token":"«Hello»","secret":"«Development»","text":"latest test: Hello, Development"}',
    );
    expectRemoved('{"password":["«This field is required.»"],"name":["This field is required."]}');
  });

  test("a cookie that is a preference is not sought elsewhere", () => {
    const { outcome } = stored(
      call({ headers: { cookie: `region=us-east-1; sid=${KEY}` } }, { body: `us-east-1 ${KEY}` }),
    );
    expect(outcome.body.toString()).toBe("us-east-1 [redacted]");
  });

  test("bytes that are not UTF-8 stay", () => {
    const latin1 = (secret) => Buffer.from(`café ${secret} ÿ`, "latin1");
    const { outcome } = stored(call({}, { body: latin1("mot-de-passé-9") }), { env: { PASSWORD: "mot-de-passé-9" } });
    expect(outcome.body).toEqual(latin1("[redacted]"));
  });

  test("thousands of secrets with one prefix are all found", () => {
    const tokens = Array.from({ length: 3000 }, (_, index) => `prefix-${index}-same-suffix`);
    const { echo } = JSON.parse(storedBody({ echo: tokens, list: tokens.map((token) => ({ token })) }));
    expect(new Set(echo)).toEqual(new Set(["[redacted]"]));
  });

  test.each([
    "OPENAI_API_KEY",
    "STRIPE_KEY",
    "GITHUB_PAT",
    "PGPASSWORD",
    "DB_PASS",
    "npm_config__authToken",
    "API_KEY_2",
    "MINE",
  ])("%s holds a secret", (name) => expectRemoved(`a «${KEY}» b`, { env: { [name]: KEY }, redactEnv: ["MINE"] }));

  test.each([
    "PWD",
    "OLDPWD",
    "SSH_AUTH_SOCK",
    "OAUTH_TOKEN_URL",
    "CACHE_KEY",
    "SECRET_NAME",
    "MAX_TOKENS",
    "KEPT_TOKEN",
  ])("%s does not", (name) => expectRemoved(`a ${KEY} b`, { env: { [name]: KEY }, keep: ["KEPT_TOKEN"] }));

  test("a variable's URL gives up its password, and a file's path is no secret", () => {
    const env = {
      DATABASE_URL: `postgres://app:${encodeURIComponent(KEY)}@db.test/app`,
      APP_CREDENTIALS: "/etc/app/key.json",
    };
    expectRemoved(`«${KEY}» db.test /etc/app/key.json`, { env });
  });
});

describe("by shape", () => {
  const tails = [
    random("a", 16).toUpperCase(),
    random("b", 35),
    `1${random("c", 63)}`,
    "a1".repeat(32),
    "A1".repeat(29),
    `${random("d", 22)}.${random("e", 43)}`,
  ];
  const prefixed = SHAPES.filter(({ isContext, rule }) => !isContext && !/JWT|private/.test(rule));

  test.each(prefixed.flatMap(({ starts }) => starts))("a token that starts with %s", (start) => {
    expect(tails.map((tail) => storedBody(`is ${start}${tail}.`).replace(/\.$/, ""))).toContain("is [redacted]");
  });

  test("private keys, in JSON too", () => {
    const pem = generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" }).trim();
    expectRemoved(`before\n«${pem}»\nafter`);
    expectRemoved(quoted({ file: `«${pem}»\n` }));
  });

  test.each([
    `https://hooks.slack.com/services/T000/B111/«${random("slack", 24)}»`,
    `{"u":"https:\\/\\/discord.com\\/api\\/webhooks\\/12\\/«${random("discord")}»"}`,
    "https://api.telegram.org/bot«123:abc»/getMe",
    "redis://:«p@ss»@db.test:6379 and https://ann:«x»@a.test/ but not http://a.test:80/?to=b@c.test",
    `curl -H 'X: Bearer «${random("bearer")}»'`,
    "a task-list-for-the-next-week-2026 and sk-learn-is-a-library-for-python",
  ])("%s", (example) => expectRemoved(example));

  test("a long JWT goes with its signature, wherever it starts", () => {
    const jwt = jwtOf({ groups: random("groups", 9000) });
    expect(redactorWith().mask(`Bearer ${jwt}. And file-${jwtOf({ a: 1 })}`)).toBe(
      "Bearer [redacted]. And file-[redacted]",
    );
  });

  test("a JWT that the program sends goes whole", () => {
    expect(stored(call({ body: { a: jwtOf({ sub: "ann" }) } })).request.body.toString()).toBe('{"a":"[redacted]"}');
  });
});

describe("findings", () => {
  test("name the place and the rule, never the value", () => {
    const token = `ghp_${random("github", 36)}`;
    const live = call(
      { url: `https://a.test/?key=${KEY}`, headers: { Authorization: "Bearer abc" } },
      { body: `see ${token}` },
    );
    expect(findSecrets(live, settingsOf())).toEqual([
      { place: "request query", rule: 'secret name "key"' },
      { place: "request header authorization", rule: "credential header" },
      { place: "response body", rule: "GitHub token" },
    ]);
    expect(findSecrets(stored(live), settingsOf())).toEqual([]);
  });

  test("URLs in bodies are counted", () => {
    const live = call({ body: "http://a.test" }, { body: '["https:\\/\\/b.test/x","https://c.test"]' });
    expect([countUrls(live), redact([live, live]).urlCount]).toEqual([3, 6]);
  });
});

test("a request in a report keeps its path and its headers", () => {
  const live = call({
    url: `https://ann:pw@a.test/v1/${KEY}?token=a&b=1`,
    headers: { "X-Key": KEY, Date: "today" },
    body: { a: KEY },
  });
  expect(JSON.parse(textOf(redactorWith().maskRequest(live.request)))).toEqual({
    method: "POST",
    url: "https://[redacted]@a.test/v1/[redacted]?token=[redacted]&b=1",
    headers: [
      ["X-Key", "[redacted]"],
      ["Date", "today"],
    ],
    body: '{"a":"[redacted]"}',
  });
});

test.each([
  `{"user":"ann","pass":"«Hunter2!x»","auth":"«${random("auth")}»","token_value":"«abc»"}`,
  '{"pass":"skipped","auth":"oauth2-pkce","checks":{"pass":12345678}}',
  `{"fromToken":"0x${"a1".repeat(20)}"}`,
  '<meta content="«abc»" name="csrf-token"><meta content="en" name="language"><input name="password">',
  `<sessionId>00D5e000000HEcP!«${random("session", 60)}»</sessionId>`,
  `https://api.test/?appid=«${random("appid", 24)}»&appsecret_proof=«abc»`,
  "apiKey: process.env.API_KEY2,",
])("what real APIs send: %s", (example) => expectRemoved(example));

test("an OAuth code in a form, and headers that hold a signature or a numbered secret, are not stored", () => {
  const [code, sign, secret] = ["code", "sign", "secret"].map((seed) => random(seed));
  const headers = { "content-type": "application/x-www-form-urlencoded", "api-sign": sign, "x-secret-v2": secret };
  expect(textOf(stored(call({ headers, body: `code=${code}` })))).not.toMatch(new RegExp(`${code}|${sign}|${secret}`));
});

test("a body that broke off in the middle of a secret keeps none of it", () => {
  const key = random("cut");
  const bodyOf = (body) => `${stored(call({ headers: { "x-api-key": key } }, { body, end: "open" })).outcome.body}`;
  const delta = (content) => `data: {"delta":{"content":"${content}"}}\n\n`;
  expect(bodyOf(`bad key ${key.slice(0, 20)}`)).toBe("bad key [redacted]");
  expect(bodyOf(delta(key.slice(0, 6)) + delta(key.slice(6, 20)))).toBe(delta("[redacted]") + delta(""));
});

test.each(["little", "big"])("a secret in %s-endian UTF-16 is overwritten, and the rest still parses", (order) => {
  const ordered = (bytes) => (order === "big" ? Buffer.from(bytes).swap16() : bytes);
  const body = ordered(Buffer.from(quoted({ city: "서울", token: KEY }), "utf16le"));
  const { city, token } = JSON.parse(ordered(stored(call({}, { body })).outcome.body).toString("utf16le"));
  expect(city).toBe("서울");
  expect(token).not.toMatch(/\w/);
});

test("a variable that ends in _KEY and only looks something up is no secret", () => {
  const env = { JIRA_KEY: "PROJ-1234", REDIS_KEY: "user:sessions", FILE_KEY: "2027/may.csv", API_KEY: "PROJ-5678" };
  expect(storedBody(Object.values(env).join(" "), { env })).toBe("PROJ-1234 user:sessions 2027/may.csv [redacted]");
});
