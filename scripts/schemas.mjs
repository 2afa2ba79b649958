// Writes the published JSON Schemas from the valibot schemas that check the same files.
// Usage: node scripts/schemas.mjs [FOLDER]
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { toJsonSchema } from "@valibot/to-json-schema";
import { require as load } from "tsx/cjs/api";

/** The name of the file, its title, and the module and export of its valibot schema. */
const SCHEMAS = [
  ["config", "offtape config", "src/options/schema.ts", "configSchema"],
  ["cassette", "offtape cassette", "src/store/cassette/schema.ts", "cassetteSchema"],
  ["suite", "offtape suite", "src/mcp/suite/schema.ts", "suiteSchema"],
  ["mock", "offtape mock definition", "src/mcp/mock/schema.ts", "mockSchema"],
];

const folder = process.argv[2] ?? join(import.meta.dirname, "../schemas");
mkdirSync(folder, { recursive: true });
for (const [name, title, path, exported] of SCHEMAS) {
  // The module may also export `definitions`: parts that are to be written once, by name.
  const { [exported]: source, definitions } = load(`../${path}`, import.meta.url);
  // JSON Schema cannot say what a function checks, so those checks are left to offtape itself.
  const { $schema, ...schema } = toJsonSchema(source, {
    typeMode: "input",
    errorMode: "ignore",
    definitions,
  });
  writeFileSync(join(folder, `${name}.schema.json`), `${JSON.stringify({ $schema, title, ...schema }, null, 2)}\n`);
}
