import { messageOf, OfftapeError } from "../../errors.ts";
import { suggest } from "../../input/validate.ts";
import type { Case, Suite } from "./suite.ts";

const MOST_IDS_SUGGESTED = 20;

export interface Selection {
  /** Each is a case's id, or else a regular expression to search for in ids and names. */
  readonly case?: readonly string[];
  /** `2/3` is the second of three parts. */
  readonly shard?: string;
}

/** The cases to run, in the suite's order. A case brings along those whose saved values it needs. */
export function selectCases(suite: Suite, selection: Selection): readonly Case[] {
  const wanted = new Set(selection.case?.flatMap((pattern) => casesMatching(suite, pattern)) ?? suite.cases);
  // A set also visits what is added to it on the way.
  for (const { needs } of wanted) for (const saver of needs.values()) wanted.add(saver);
  const cases = suite.cases.filter((testCase) => wanted.has(testCase));
  return selection.shard === undefined ? cases : shardOf(cases, selection.shard);
}

function casesMatching({ path, cases }: Suite, pattern: string): Case[] {
  const exact = cases.filter(({ id, name }) => id === pattern || name === pattern);
  const found = exact.length > 0 ? exact : cases.filter(matcherOf(pattern));
  if (found.length > 0) return found;
  const ids = cases.map(({ id }) => id);
  const advice = suggest(pattern, ids);
  const isShort = advice.startsWith("Did") || ids.length <= MOST_IDS_SUGGESTED;
  throw new OfftapeError("ERR_OFFTAPE_USAGE", `--case ${pattern} matches no case of ${path}. ${isShort ? advice : ""}`);
}

function matcherOf(pattern: string): (testCase: Case) => boolean {
  try {
    const expression = new RegExp(pattern);
    return ({ id, name }) => expression.test(id) || expression.test(name);
  } catch (error) {
    throw new OfftapeError("ERR_OFFTAPE_USAGE", `--case takes an id or a regular expression. ${messageOf(error)}.`);
  }
}

/** Deals the cases out in turn. Those that share saved values stay together, so each runs in exactly one shard. */
function shardOf(cases: readonly Case[], shard: string): Case[] {
  const [index = 0, count = 0] = /^(\d+)\/(\d+)$/.exec(shard)?.slice(1).map(Number) ?? [];
  if (index < 1 || index > count) {
    throw new OfftapeError("ERR_OFFTAPE_USAGE", `--shard ${shard}: write I/N, with I from 1 to N, as in 2/3.`);
  }
  const joinedTo = new Map<Case, Case>();
  const leaderOf = (testCase: Case): Case => {
    const next = joinedTo.get(testCase);
    return next ? leaderOf(next) : testCase;
  };
  for (const testCase of cases) {
    for (const saver of testCase.needs.values()) {
      if (leaderOf(testCase) !== leaderOf(saver)) joinedTo.set(leaderOf(testCase), leaderOf(saver));
    }
  }
  const leaders = cases.filter((testCase) => !joinedTo.has(testCase));
  const ours = new Set(leaders.filter((_, position) => position % count === index - 1));
  return cases.filter((testCase) => ours.has(leaderOf(testCase)));
}
