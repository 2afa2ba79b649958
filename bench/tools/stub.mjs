// The floor for any fetch replay: build a Request and a Response, and look nothing up.
export function replay(_, work, { answer, untimed }) {
  let n = 0;
  globalThis.fetch = async (url, init) => {
    new Request(url, init);
    return new Response(
      untimed(() => answer(n++).join("")),
      { headers: { "content-type": "application/json" } },
    );
  };
  return work();
}
