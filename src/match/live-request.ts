import type { Digester } from "../interaction/placeholders.ts";
import type { HttpRequest } from "../interaction/types.ts";
import { segmentsOf, splitUrl } from "../interaction/url.ts";
import type { Fields } from "./fields.ts";
import { requestFields } from "./request-fields.ts";
import type { Rules } from "./rules.ts";

/** A request that is looking for its recording. */
export interface LiveRequest {
  readonly request: HttpRequest;
  readonly fields: Fields;
  /** Of the path as it was sent, which is what a hidden path was digested from. */
  digests(): readonly string[];
}

export function liveRequest(request: HttpRequest, rules: Rules, digest: Digester): LiveRequest {
  let digests: string[] | undefined;
  return {
    request,
    fields: requestFields(request, rules),
    digests: () => (digests ??= segmentsOf(splitUrl(request.url).path).map(digest)),
  };
}
