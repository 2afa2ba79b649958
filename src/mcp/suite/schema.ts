import * as v from "valibot";
import { kindOf } from "../../input/quote.ts";
import { closedObject } from "../../input/validate.ts";
import { ASSERTIONS } from "./assertions.ts";
import { OPERATIONS } from "./operations.ts";
import { pathSchema } from "./paths.ts";
import { nonEmpty, variantOf } from "./variants.ts";

/** A longer delay overflows Node's timers, which then fire at once. */
const LONGEST_TIMEOUT_MS = 2 ** 31 - 1;
const TIMEOUT_RANGE = `expected a whole number of milliseconds from 1 to ${LONGEST_TIMEOUT_MS}`;

export const milliseconds = v.pipe(
  v.number(),
  v.integer(TIMEOUT_RANGE),
  v.minValue(1, TIMEOUT_RANGE),
  v.maxValue(LONGEST_TIMEOUT_MS, TIMEOUT_RANGE),
);

const savedName = v.pipe(v.string(), v.regex(/^[\w-]+$/, "a name has only letters, digits, _ and -"));

const caseSchema = closedObject({
  id: nonEmpty,
  name: v.optional(v.string()),
  description: v.optional(v.string()),
  timeoutMs: v.optional(milliseconds),
  operation: variantOf(OPERATIONS),
  assertions: v.optional(v.array(variantOf(ASSERTIONS)), []),
  save: v.optional(v.record(savedName, pathSchema), {}),
  ignore: v.optional(v.array(pathSchema), []),
});

export const suiteSchema = closedObject({
  $schema: v.optional(v.string()),
  schemaVersion: v.optional(
    v.literal(
      1,
      ({ input }) => `this offtape reads version 1, not ${typeof input === "number" ? input : kindOf(input)}`,
    ),
  ),
  id: v.optional(v.string()),
  name: v.optional(v.string()),
  description: v.optional(v.string()),
  defaultTimeoutMs: v.optional(milliseconds, 10_000),
  approval: v.optional(v.unknown()),
  cases: v.pipe(v.array(caseSchema), v.minLength(1, "needs at least one case")),
});

/** A suite as a file holds it. */
export type SuiteFile = v.InferInput<typeof suiteSchema>;
export type WrittenCase = v.InferOutput<typeof caseSchema>;
