import { existsSync } from "node:fs";
import { OfftapeError } from "../errors.ts";
import { readJson } from "../input/read.ts";
import { validate } from "../input/validate.ts";
import type { Options, Settings } from "./options.ts";
import { configSchema, optionsSchema } from "./schema.ts";

const DEFAULT_CONFIG = "offtape.config.json";

export interface OptionsWithConfig extends Options {
  /** A config file to read first. Default: `offtape.config.json` in the working folder, if there is one. */
  readonly config?: string;
}

/** Lays options over the config file: lists add to the file's, and other values replace its. */
export function resolveSettings({ config, ...options }: OptionsWithConfig = {}): Settings {
  const given = validate(optionsSchema, options, { name: "An option", code: "ERR_OFFTAPE_USAGE" });
  const path = config ?? (existsSync(DEFAULT_CONFIG) ? DEFAULT_CONFIG : undefined);
  if (path === undefined) return given;

  const file = readJson(path, "config");
  // Valibot takes a list for an object.
  if (Array.isArray(file)) throw new OfftapeError("ERR_OFFTAPE_BAD_FILE", `${path}: expected an object, found a list.`);
  const { $schema: _, ...base } = validate(configSchema, file, { name: path });
  const merged: Record<string, unknown> = { ...base };
  for (const [name, value] of Object.entries(given)) {
    if (Array.isArray(value)) merged[name] = [merged[name], value].flat();
    else if (options[name as keyof Options] !== undefined) merged[name] = value;
  }
  return merged as unknown as Settings;
}
