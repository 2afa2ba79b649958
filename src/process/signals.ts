import { constants } from "node:os";

/** The signals that ask a run to stop. */
export const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"] as const;

/** The exit status that a shell gives a process that this signal ended. */
export const statusOf = (name: NodeJS.Signals): number => 128 + constants.signals[name];
