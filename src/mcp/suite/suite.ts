import { basename } from "node:path";
import { readDocument } from "../../input/document.ts";
import { invalidAt, suggest, validate } from "../../input/validate.ts";
import { ASSERTIONS } from "./assertions.ts";
import { namesUsedIn } from "./saved.ts";
import { suiteSchema, type WrittenCase } from "./schema.ts";

export interface Case extends WrittenCase {
  readonly name: string;
  readonly timeoutMs: number;
  /** Each saved value that it uses, with the case that saves it. */
  readonly needs: ReadonlyMap<string, Case>;
}

export interface Suite {
  readonly path: string;
  readonly name: string;
  readonly cases: readonly Case[];
}

/** Reads a suite, and checks what its schema cannot: how its parts fit together. */
export function readSuite(path: string): Suite {
  const file = validate(suiteSchema, readDocument(path, "suite"), { name: path });
  const ids = new Set<string>();
  const savers = new Map<string, Case>();

  const cases = file.cases.map((written, position): Case => {
    const refuse = (place: string, problem: string): never => {
      throw invalidAt(path, `cases[${position}]${place}`, problem);
    };
    const { id, operation, assertions } = written;
    if (ids.has(id)) refuse(".id", `an earlier case is also "${id}". Give each case its own id.`);
    ids.add(id);

    assertions.forEach(({ type }, index) => {
      const after = ASSERTIONS[type]?.after ?? operation.type;
      if (after !== operation.type) refuse(`.assertions[${index}]`, `${type} needs the operation ${after}.`);
    });

    const saverOf = (name: string): Case => {
      const advice = savers.size > 0 ? suggest(name, [...savers.keys()]) : 'Add "save" to one.';
      return savers.get(name) ?? refuse("", `no earlier case saves "${name}". ${advice}`);
    };
    const testCase: Case = {
      ...written,
      name: written.name || id,
      timeoutMs: written.timeoutMs ?? file.defaultTimeoutMs,
      needs: new Map(namesUsedIn(operation, assertions).map((name) => [name, saverOf(name)])),
    };
    for (const name of Object.keys(written.save)) savers.set(name, testCase);
    return testCase;
  });
  return { path, name: file.name || file.id || basename(path), cases };
}
