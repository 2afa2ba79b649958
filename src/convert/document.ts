import { readFileSync } from "node:fs";
import { inflateSync } from "node:zlib";
import * as yaml from "js-yaml";
import { messageOf } from "../errors.ts";
import { checkExtent } from "../input/extent.ts";
import { accidentIn } from "../input/json-fault.ts";
import { discreet } from "../input/quote.ts";
import { parseJson, readText } from "../input/read.ts";
import { MAX_BODY_BYTES } from "../interaction/limits.ts";
import { badFile } from "../store/refusals.ts";

const PYTHON = "tag:yaml.org,2002:python/";

const binary = (name: string): yaml.TagDefinition =>
  yaml.defineScalarTag(name, { resolve: (source) => Buffer.from(source, "base64"), identify: () => false });

/**
 * Every tag that the other recorders write, each read as plain data; any other is refused. Scalars stay text, so that
 * the body `1.10` or the header `no` is not made into something else.
 */
const SCHEMA = yaml.FAILSAFE_SCHEMA.withTags(
  yaml.nullCoreTag,
  yaml.mergeTag,
  binary("tag:yaml.org,2002:binary"),
  binary("!binary"),
  { ...yaml.strTag, tagName: `${PYTHON}str` },
  { ...yaml.strTag, tagName: `${PYTHON}unicode` },
  { ...yaml.seqTag, tagName: `${PYTHON}tuple` },
  { ...yaml.mapTag, tagName: `${PYTHON}object/new:_io.BytesIO` },
  { ...yaml.mapTag, tagName: `${PYTHON}object/apply:builtins.iter` },
);

/** Another recorder's file, parsed. Its content says whether it is JSON or YAML. */
export function readForeign(path: string): unknown {
  const text = path.endsWith(".zz") ? inflated(path) : readText(path, "recording");
  if (/^\s*[[{]/.test(text)) return parseJson(text, path);
  const accident = accidentIn(text);
  if (accident) throw badFile(path, accident);
  const document = parseYaml(text, path);
  checkExtent(document, text, path);
  return document;
}

function parseYaml(text: string, path: string): unknown {
  try {
    // Not the YAML library that reads suites: that one keeps every position, and takes minutes over a large recording.
    return yaml.load(text, { schema: SCHEMA });
  } catch (error) {
    // The whole message would quote the file, secrets and all.
    const { reason = messageOf(error), mark } = error as Partial<yaml.YAMLException>;
    throw badFile(
      path,
      `not valid YAML${mark ? ` at line ${mark.line + 1}, column ${mark.column + 1}` : ""}: ${discreet(reason)}.`,
    );
  }
}

/** Ruby VCR's compressed YAML. */
function inflated(path: string): string {
  try {
    return inflateSync(readFileSync(path), { maxOutputLength: MAX_BODY_BYTES }).toString();
  } catch (error) {
    throw badFile(path, `cannot inflate it (${messageOf(error)}). A .zz file is Ruby VCR's compressed YAML.`);
  }
}
