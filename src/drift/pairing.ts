/** The position of a recorded call and of its partner. */
export type Pair = readonly [before: number, after: number];

export interface Pairing {
  readonly pairs: readonly Pair[];
  readonly removed: readonly number[];
  readonly added: readonly number[];
}

export interface PairingRules {
  /** For each side, by position: equal keys are the same request. */
  readonly keys: readonly [before: readonly string[], after: readonly string[]];
  /** For each side, by position: calls in different groups are never partners. */
  readonly groups: readonly [before: readonly string[], after: readonly string[]];
  isSameCall(before: number, after: number): boolean;
}

/** How many of a group's unpaired calls are tried, going on from the last partner found. */
const MOST_TRIED = 200;

/** Pairs equal requests in order, and then the rest with the next call that is the same but for its ids and times. */
export function pairCalls({ keys, groups, isSameCall }: PairingRules): Pairing {
  const pairs: Pair[] = [];
  const byKey = positionsBy(keys[0], [...keys[0].keys()].reverse());
  const unequal = [...keys[1].keys()].filter((after) => {
    const before = byKey.get(keys[1][after] as string)?.pop();
    if (before !== undefined) pairs.push([before, after]);
    return before === undefined;
  });

  const byGroup = positionsBy(groups[0], ascending([...byKey.values()].flat()));
  const cursors = new Map<number[], number>();
  const added = unequal.filter((after) => {
    const waiting = byGroup.get(groups[1][after] as string) ?? [];
    for (let tried = 0; tried < Math.min(waiting.length, MOST_TRIED); tried++) {
      const at = ((cursors.get(waiting) ?? 0) + tried) % waiting.length;
      if (!isSameCall(waiting[at] as number, after)) continue;
      pairs.push([waiting.splice(at, 1)[0] as number, after]);
      cursors.set(waiting, at);
      return false;
    }
    return true;
  });
  return { pairs: pairs.sort((a, b) => a[1] - b[1]), removed: ascending([...byGroup.values()].flat()), added };
}

function positionsBy(labels: readonly string[], positions: readonly number[]): Map<string, number[]> {
  const found = new Map<string, number[]>();
  for (const position of positions) {
    const label = labels[position] as string;
    const list = found.get(label) ?? [];
    found.set(label, list);
    list.push(position);
  }
  return found;
}

const ascending = (numbers: number[]): number[] => numbers.sort((a, b) => a - b);
