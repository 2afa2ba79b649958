import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { offtape, run } from "../support/run.ts";

const client = join(import.meta.dirname, "fixtures/client.cjs");

function requestsFile(cwd, requests) {
  writeFileSync(join(cwd, "requests.txt"), JSON.stringify(requests));
  return "requests.txt";
}

const withAnswers = (result) => ({ ...result, answers: JSON.parse(result.stdout || "[]") });

/** Makes `requests` with axios while `recorder` records them to `target`. */
export async function recordWith(recorder, target, cwd, requests) {
  return withAnswers(await run(process.execPath, [client, recorder, target, requestsFile(cwd, requests)], { cwd }));
}

/** Makes `requests` with axios under `offtape replay` or `offtape record`. */
export async function wrapped(command, file, cwd, requests) {
  const words = [command, file, "--", process.execPath, client, requestsFile(cwd, requests)];
  return withAnswers(await offtape(words, { cwd }));
}
