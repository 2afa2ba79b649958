interface Loan {
  readonly standIn: string;
  readonly before: string | undefined;
  borrowers: number;
}

const loans = new Map<string, Loan>();

/** This process's environment as it would be with no cassette open. */
export function ownEnvironment(): NodeJS.ProcessEnv {
  if (loans.size === 0) return process.env;
  return { ...process.env, ...Object.fromEntries([...loans].map(([name, { before }]) => [name, before])) };
}

/** Sets variables until the returned function is called. Cassettes that are open at once share a variable. */
export function lendVariables(standIns: Readonly<Record<string, string>>): () => void {
  const taken = Object.entries(standIns).map(([name, standIn]) => {
    const loan = loans.get(name) ?? { standIn, before: process.env[name], borrowers: 0 };
    if (loan.borrowers++ === 0) process.env[name] = standIn;
    loans.set(name, loan);
    return [name, loan] as const;
  });
  return () => {
    for (const [name, loan] of taken) {
      if (--loan.borrowers > 0) continue;
      loans.delete(name);
      if (process.env[name] !== loan.standIn) continue;
      if (loan.before === undefined) delete process.env[name];
      else process.env[name] = loan.before;
    }
  };
}
