import * as v from "valibot";
import { closedObject } from "../../input/validate.ts";
import type { HttpRequest } from "../../interaction/types.ts";
import { counted } from "../../report/terminal.ts";
import { type SchemaChecker, schemaChecker } from "../json-schema.ts";
import { type JsonObject, type Steps, valueAt } from "../json-value.ts";
import type { Answer, Failure } from "./answer.ts";
import { type Difference, differences } from "./differences.ts";
import { bodyOf, isPicked } from "./http-calls.ts";
import { BODY, parsePath, pathSchema } from "./paths.ts";
import { exact, type Given, nonEmpty } from "./variants.ts";
import { patternMistake, writtenSchema } from "./written-schema.ts";

/** All that an assertion can look at. */
export interface Evidence {
  readonly answer: Answer;
  /** The HTTP calls that the server made during the case. */
  readonly calls: readonly HttpRequest[];
  /** Compares the value at `steps` with the case's snapshot of it. */
  snapshot(steps: Steps, ignore: readonly string[]): Failure[];
}

interface Assertion<Keys extends v.ObjectEntries = v.ObjectEntries> {
  readonly keys: Keys;
  /** The only operation that it can follow, if there is just one. */
  readonly after?: string;
  /** An error from the server fails a case, unless one of its assertions judges that kind of error. */
  readonly judges?: readonly Answer["kind"][];
  check(given: Given<Keys>, evidence: Evidence): Failure[];
}

const assertion = <Keys extends v.ObjectEntries>(row: Assertion<Keys>): Assertion => row as Assertion;

const path = v.optional(pathSchema);
const expected = exact(v.unknown());
const part = v.pipe(
  expected,
  v.check((value) => !/^(""|\[]|\{})$/.test(JSON.stringify(value)), "every value contains an empty one. Use equals."),
);
const count = v.pipe(v.number(), v.integer(), v.minValue(0));
const pattern = v.pipe(
  nonEmpty,
  v.check(
    (source) => !patternMistake(source),
    ({ input }) => patternMistake(input) as string,
  ),
);

const failing = (message: string, found: readonly Difference[]): Failure[] =>
  found.map((difference) => ({ message, ...difference }));

const isWholeBody = (steps: Steps): boolean => steps.length === 1 && steps[0] === BODY[0];

/** Searches a value's JSON, and the whole body also as it was written, since a server may write `é` as `\u00e9`. */
function search(answer: Answer, steps: Steps, isFound: (text: string) => boolean): boolean {
  const value = valueAt(answer, steps);
  if (value === undefined) return false;
  if (typeof value === "string") return isFound(value);
  return (isWholeBody(steps) && isFound(answer.$text)) || isFound(JSON.stringify(value));
}

export function schemaFailures(check: SchemaChecker, value: unknown, at: Steps): Failure[] {
  if (value === undefined) return [{ message: "There is no such value.", steps: at, expected: "a value" }];
  return check(value).map(({ steps, message, rule }) =>
    // The message loses the number that it starts with: `actual` shows it, masked if its name is a secret one.
    rule
      ? {
          message: message.replace(/^[-\d]\S* is/, "Number is"),
          steps: [...at, ...steps],
          expected: rule,
          actual: valueAt(value, steps),
        }
      : { message },
  );
}

/** Passes when a list has an item whose `field` is the assertion's `key`. */
const listed = (after: string, key: string, field: string): Assertion =>
  assertion({
    keys: { [key]: nonEmpty },
    after,
    check(given, { answer }) {
      const actual = (answer.$body as JsonObject[]).map((item) => item[field]);
      return actual.includes(given[key]) ? [] : [{ message: "It is not in the list.", expected: given[key], actual }];
    },
  });

/** What a case can assert, by `type`. */
export const ASSERTIONS: Readonly<Record<string, Assertion>> = {
  toolExists: listed("listTools", "tool", "name"),
  resourceExists: listed("listResources", "uri", "uri"),
  resourceTemplateExists: listed("listResourceTemplates", "uriTemplate", "uriTemplate"),
  promptExists: listed("listPrompts", "prompt", "name"),

  isError: assertion({
    keys: { expected: v.boolean() },
    after: "callTool",
    judges: ["toolError"],
    check({ expected }, { answer }) {
      if (expected === (answer.kind === "toolError")) return [];
      return [{ message: expected ? "The tool succeeded." : "The tool returned an error.", actual: answer.$body }];
    },
  }),

  isRejected: assertion({
    keys: {},
    judges: ["toolError", "protocolError"],
    check: (_, { answer }) =>
      answer.kind === "result" ? [{ message: "The server accepted the request.", actual: answer.$body }] : [],
  }),

  protocolError: assertion({
    keys: { code: v.optional(v.pipe(v.number(), v.integer())), message: v.optional(nonEmpty) },
    judges: ["toolError", "protocolError"],
    check({ code, message = "" }, { answer }) {
      if (answer.kind !== "protocolError") {
        const sent = answer.kind === "toolError" ? "a tool error (isError)" : "a result";
        return [{ message: `The server sent ${sent}, not a protocol error.`, actual: answer.$body }];
      }
      const wrongCode = code === undefined ? [] : differences(code, answer.$result.code, ["$result", "code"]);
      const wrongText = answer.$text.includes(message) ? [] : differences(message, answer.$text, ["$text"]);
      return failing("The error is another one.", [...wrongCode, ...wrongText]);
    },
  }),

  bodyMatchesSchema: assertion({
    keys: { schema: writtenSchema, path },
    judges: ["toolError"],
    check({ schema, path }, { answer }) {
      const steps = parsePath(path);
      return schemaFailures(schemaChecker(schema), valueAt({ ...answer, $body: answer.roundedBody }, steps), steps);
    },
  }),

  equals: assertion({
    keys: { expected, path },
    judges: ["toolError"],
    check({ expected, path }, { answer }) {
      const steps = parsePath(path);
      return failing("The values differ.", differences(expected, valueAt(answer, steps), steps));
    },
  }),

  contains: assertion({
    keys: { expected: part, path },
    judges: ["toolError"],
    check({ expected, path }, { answer }) {
      const steps = parsePath(path);
      const actual = valueAt(answer, steps);
      if (typeof expected === "string" && (typeof actual === "string" || isWholeBody(steps))) {
        const isFound = search(answer, steps, (text) => text.includes(expected));
        return isFound ? [] : [{ message: "The text does not contain it.", steps, expected, actual }];
      }
      const wanted = Array.isArray(actual) && !Array.isArray(expected) ? [expected] : expected;
      return failing("The value does not contain it.", differences(wanted, actual, steps, { subset: true }));
    },
  }),

  matches: assertion({
    keys: { pattern, ignoreCase: v.optional(v.boolean()), path },
    judges: ["toolError"],
    check({ pattern, ignoreCase, path }, { answer }) {
      const steps = parsePath(path);
      if (search(answer, steps, (text) => new RegExp(pattern, ignoreCase ? "i" : "").test(text))) return [];
      const actual = valueAt(answer, steps);
      return [{ message: "The text does not match the pattern.", steps, expected: pattern, actual }];
    },
  }),

  snapshot: assertion({
    keys: { path, ignore: v.optional(v.array(pathSchema), []) },
    check: ({ path, ignore }, evidence) => evidence.snapshot(parsePath(path), ignore),
  }),

  httpCalls: assertion({
    keys: {
      method: v.optional(nonEmpty),
      url: v.optional(nonEmpty),
      body: v.optional(expected),
      count: v.optional(v.union([count, closedObject({ min: v.optional(count), max: v.optional(count) })])),
    },
    check({ count = { min: 1 }, method, url, body }, { calls }) {
      const { min = 0, max = Infinity } = typeof count === "number" ? { min: count, max: count } : count;
      const picked = calls.filter((call) => isPicked(call, { method, url, body })).length;
      if (picked >= min && picked <= max) return [];
      const bound = min === max ? min : picked < min ? `at least ${min}` : `at most ${max}`;
      const actual = calls.map((call) => ({
        method: call.method,
        url: call.url,
        body: body === undefined ? undefined : bodyOf(call),
      }));
      const message = `${picked} of ${counted(calls.length, "HTTP call")} matched, and ${bound} should.`;
      return [{ message, expected: { method, url, body }, actual }];
    },
  }),
};
