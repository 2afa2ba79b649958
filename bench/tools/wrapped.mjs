// The offtape command around this process does the work.
export const replay = (_, work) => work();
