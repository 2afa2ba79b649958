// Text search, shared by `show --grep` and the page. Nothing here may need Node.
import { factsOf, statusLabel } from "./labels.ts";
import type { Content, Entry } from "./types.ts";

/** Matches any of these texts literally, in either letter case. */
export function literalPattern(texts: readonly string[], flags = "i"): RegExp {
  return new RegExp(texts.map((text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|"), flags);
}

export function mentions(entry: Entry, pattern: RegExp): boolean {
  const { request, response, error } = entry;
  const inContent = (content: Content): boolean =>
    pattern.test("text" in content ? content.text : atob(content.base64));
  const pairs = [request.headers, factsOf(request), response?.headers ?? [], response?.trailers ?? []];
  return (
    pattern.test(`${entry.method} ${entry.url}\n${statusLabel(entry)}\n${entry.case ?? ""}\n${error?.message ?? ""}`) ||
    inContent(request.body) ||
    (response !== undefined && inContent(response.body)) ||
    pairs.some((list) => list.some(([name, value]) => pattern.test(`${name}: ${value}`))) ||
    (entry.frames ?? []).some(({ data }) => inContent(data))
  );
}
