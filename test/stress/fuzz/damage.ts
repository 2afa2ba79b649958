import { stringify } from "yaml";
import { SECRET } from "../random.ts";

/** Long enough for a quadratic scan to show, and for recursion to overflow. */
const MANY = 30_000;

/** Mostly one, since a file that is refused for its first fault tests nothing behind it. */
const EDIT_COUNTS = [1, 1, 1, 2, 3];

const SCRAPS = [
  ...'{}[]"\\,:;=&%<>/-#*!|?@ \t\r\n\0'.split(""),
  ...["\r\n", '\\"', "\\u", "\\ud800", "%ff", "%2", "../", "<a>", "<!--", "{{", "- ", "? ", "&a ", "*a ", "\ufeff"],
  ...['{"a":', "data: ", "[redacted]", "[redacted-1]", "https://", "eyJ", "token=", "1e999", "0", "a", "é", "\x1b[2J"],
];

const ODD_VALUES = [
  ...[null, true, 0, -1, 0.5, 99, 101, 103, 204, 304, 999, 2 ** 31, 2 ** 53, 1e300, -1e300],
  ...["", " ", "*", "\0", "\ud800", "a\r\nb: c", "한글", "%", "(", "[redacted]", "{{saved.x}}", "#", "#/a", "9999-99"],
  ...["__proto__", "constructor", "toString", "gzip", "open", "close", "HEAD", "CONNECT", "275760-09-13T00:00:00Z"],
  ...["https://[", "https://a b.test/", "http://a.test:99999/", "wss://api.test/\ud800", "https://[redacted/", SECRET],
  ...[[], [null], [[]], [["", ""]], [["content-length", "-1"]], [["content-encoding", "br"]], {}, { toString: 1 }],
  "x".repeat(MANY),
];

const BYTE_EDITS = [
  (bytes, at, random) => [bytes.subarray(0, at), [random.below(256)], bytes.subarray(at + 1)],
  (bytes, at, random) => [bytes.subarray(0, at), [bytes[at] ^ (1 << random.below(8))], bytes.subarray(at + 1)],
  (bytes, at) => [bytes.subarray(0, at)],
  (bytes, at, random) => [bytes.subarray(0, at), bytes.subarray(at + random.below(40))],
  (bytes, at, random) => [bytes.subarray(0, at), bytes.subarray(random.below(at))],
  (bytes, at, random) => [bytes.subarray(0, at), random.pick(SCRAPS), bytes.subarray(at)],
  (bytes, at, random) => [bytes.subarray(0, at), random.pick(SCRAPS), bytes.subarray(at + 1)],
  (bytes, at, random) => [bytes.subarray(0, at), random.pick(SCRAPS).repeat(MANY), bytes.subarray(at)],
];

export function damagedBytes(original, random) {
  let bytes = Buffer.from(original);
  for (let edits = random.pick(EDIT_COUNTS); edits > 0; edits--) {
    const pieces = random.pick(BYTE_EDITS)(bytes, random.below(bytes.length), random);
    bytes = Buffer.concat(pieces.map((piece) => Buffer.from(piece)));
  }
  return bytes;
}

export const oddValue = (random) => structuredClone(random.pick(ODD_VALUES));

function* placesIn(owner) {
  if (typeof owner !== "object" || owner === null) return;
  for (const key of Object.keys(owner)) {
    yield { owner, key };
    yield* placesIn(owner[key]);
  }
}

function nested(value, depth) {
  return depth === 0 ? value : nested({ not: value }, depth - 1);
}

/** Each gives what is to stand in the place of `value`. */
const VALUE_EDITS = [
  (_, random) => oddValue(random),
  (value, random) => sameKind(value, random),
  (value, random) => sameKind(value, random),
  (value, random) => (typeof value === "string" ? String(damagedBytes(value, random)) : sameKind(value, random)),
  () => undefined,
  (_, random, places) => {
    const { owner, key } = random.pick(places);
    return structuredClone(owner[key]);
  },
  (value, random) =>
    Array.isArray(value)
      ? [...value, ...structuredClone(value)]
      : { ...(typeof value === "object" && value), [random.pick(["__proto__", "constructor", "", SECRET])]: value },
  (value, random) => nested(value, random.pick([1, 240, 300])),
];

/** These get past the schema, to the code behind it. */
function sameKind(value, random) {
  const alike = ODD_VALUES.filter((odd) => typeof odd === typeof value && Array.isArray(odd) === Array.isArray(value));
  return structuredClone(random.pick(alike));
}

export function damagedValue(original, random) {
  const root = { document: JSON.parse(JSON.stringify(original)) };
  for (let edits = random.pick(EDIT_COUNTS); edits > 0; edits--) {
    const places = [...placesIn(root)];
    const leaves = places.filter(({ owner, key }) => typeof owner[key] !== "object");
    const { owner, key } = random.pick(leaves.length > 0 && random.below(2) ? leaves : places);
    owner[key] = random.pick(VALUE_EDITS)(owner[key], random, places);
  }
  return JSON.parse(JSON.stringify(root.document ?? null));
}

/** The file that holds `document`, with its values or its bytes damaged. */
export function damagedFile(document, random, isYaml = false) {
  const spell = (value) => (isYaml ? stringify(value) : JSON.stringify(value, null, 1));
  return random.below(4) > 0 ? spell(damagedValue(document, random)) : damagedBytes(spell(document), random);
}
