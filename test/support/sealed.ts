import { spawnSync } from "node:child_process";
import { run } from "./run.ts";

const UNSHARE = ["-rn", "sh", "-c", 'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && exec "$@"', "sh"];

/** Whether this system lets a user make a network namespace. Tests that need one are skipped where it does not. */
export const canSeal = spawnSync("unshare", [...UNSHARE, "true"]).status === 0;

/** Runs a program that has a real host built in, where there is no network but a loopback of its own. */
export const runSealed = (command, args, options) => run("unshare", [...UNSHARE, command, ...args], options);
