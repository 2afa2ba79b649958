#!/usr/bin/env node
import { CommanderError } from "commander";
import { OfftapeError } from "../errors.ts";
import { printable } from "../report/terminal.ts";
import { createProgram } from "./program.ts";

const USAGE_STATUS = 2;

function exitStatusOf(error: unknown): number {
  // Commander has printed its own message.
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : USAGE_STATUS;
  if (!(error instanceof OfftapeError)) throw error;
  process.stderr.write(`offtape: ${printable(error.message)}\n`);
  return error.code === "ERR_OFFTAPE_FAILED" || error.code === "ERR_OFFTAPE_MISS" ? 1 : USAGE_STATUS;
}

// Everything after `--` is the wrapped command, whatever flags it has.
const words = process.argv.slice(2);
const split = words.includes("--") ? words.indexOf("--") : words.length;

createProgram(words.slice(split + 1))
  .parseAsync(words.slice(0, split), { from: "user" })
  .catch((error: unknown) => {
    process.exitCode = exitStatusOf(error);
  });
