import { readFileSync, writeFileSync } from "node:fs";
import { NOCK } from "../versions.mjs";

const { default: nock } = await import(NOCK);

export async function record(file, work) {
  nock.recorder.rec({ output_objects: true, dont_print: true });
  await work();
  // The last call is recorded just after its client has the answer.
  await new Promise((resolve) => setTimeout(resolve, 5));
  writeFileSync(file, JSON.stringify(nock.recorder.play(), null, 4));
}

export async function replay(file, work) {
  nock.disableNetConnect();
  nock.define(JSON.parse(readFileSync(file, "utf8")));
  await work();
}
