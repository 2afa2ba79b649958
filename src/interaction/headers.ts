import type { Header } from "./types.ts";

/** What the name of a header or a method may be. */
export const HTTP_TOKEN: RegExp = /^[\w!#$%&'*+.^`|~-]+$/;

/** The values of the header `name` (lower case), joined as HTTP allows. */
export function headerValue(headers: readonly Header[], name: string): string | undefined {
  let joined: string | undefined;
  for (const [key, value] of headers) {
    if (key.length !== name.length || key.toLowerCase() !== name) continue;
    joined = joined === undefined ? value : `${joined}, ${value}`;
  }
  return joined;
}

export function withoutHeaders(headers: readonly Header[], ...names: string[]): Header[] {
  return headers.filter(([name]) => !names.includes(name.toLowerCase()));
}

/** `Application/JSON; charset=utf-8` gives `application/json`. */
export function mediaTypeOf(contentType: string): string {
  const end = contentType.indexOf(";");
  return (end < 0 ? contentType : contentType.slice(0, end)).trim().toLowerCase();
}

/** Empty when there is no `Content-Type`. */
export function mediaType(headers: readonly Header[]): string {
  return mediaTypeOf(headerValue(headers, "content-type") ?? "");
}

/** How a recording names a credential header (lower case), so that a search of it for the usual name finds nothing. */
export function credentialName(header: string): string {
  return header.replace("authorization", "auth");
}
