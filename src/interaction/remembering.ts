const MOST_REMEMBERED = 10_000;

/** `compute`, with its recent answers kept. Names and path segments repeat on nearly every call. */
export function remembering<T>(compute: (text: string) => T): (text: string) => T {
  const answers = new Map<string, T>();
  return (text) => {
    let answer = answers.get(text);
    if (answer === undefined) {
      answer = compute(text);
      if (answers.size === MOST_REMEMBERED) answers.clear();
      answers.set(text, answer);
    }
    return answer;
  };
}
