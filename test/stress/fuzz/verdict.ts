import assert from "node:assert/strict";
import { SECRET } from "../random.ts";

const LONGEST_REFUSAL = 3000;
const INTERNALS = /Cannot (read|convert|destructure)|is not (a function|iterable)|call stack|\[object |\bundefined\b/;

/** Whether `work` took the file. The only other way for it to end is a short, clear error that names the file. */
export async function verdictOn(path, work) {
  try {
    await work();
    return "accepted";
  } catch (error) {
    if (error.name !== "OfftapeError") throw error;
    const { message } = error;
    assert(message.includes(path), `the file is not named: ${message}`);
    assert(message.length < LONGEST_REFUSAL, `too long: ${message}`);
    assert(!message.includes(SECRET), `a secret is quoted: ${message}`);
    assert(!INTERNALS.test(message), `unclear: ${message}`);
    return "refused";
  }
}
