import type { HttpRequest, SessionInfo } from "../interaction/types.ts";
import type { SecretVariable } from "./environment.ts";
import { formOf } from "./forms.ts";
import type { Survey } from "./survey.ts";

/** Signs that a request was signed, each with the variables that are known to hold keys for such a signature. */
const SIGNATURES: readonly (readonly [sign: RegExp, variables: RegExp])[] = [
  [/^authorization: AWS4-|[?&]X-Amz-Signature=/i, /^(?:AWS|S3|R2|MINIO)_.*(?:SECRET|KEY)/],
  [/^authorization: SharedKey/i, /^AZURE_.*(?:KEY|CONNECTION_STRING)/],
  [/oauth_signature=/, /(?:CONSUMER|TOKEN|ACCESS)_SECRET/],
  [
    /^[\w-]{0,64}(?:sign|signature|signature-256|hmac):|^authorization: (?:HMAC|Signature|Digest)|[?&](?:sig|signature)=/i,
    /SIGN|HMAC|WEBHOOK_SECRET/,
  ],
];

const vendorOf = (name: string): string => name.split("_")[0] as string;

/** The variables that a replay needs: those that were sent, and those that signed a request and so never were. */
export function usedVariables(
  survey: Survey,
  requests: readonly HttpRequest[],
  mask: (text: string) => string,
): SessionInfo["secretVariables"] {
  const sent = [...survey.sentVariables];
  const unsent = [...survey.finder.variables()].filter((variable) => !survey.sentVariables.has(variable));
  const signers = unsent.length > 0 ? signersAmong(unsent, sent, requests, survey.sentOwnJwt) : [];
  const used = [...sent, ...signers].sort((a, b) => (a.name < b.name ? -1 : 1));
  return Object.fromEntries(used.map((variable) => [variable.name, formOf(variable, mask)]));
}

function signersAmong(
  unsent: SecretVariable[],
  sent: SecretVariable[],
  requests: readonly HttpRequest[],
  sentOwnJwt: boolean,
): SecretVariable[] {
  const lines = requests.flatMap(({ url, headers }) => [
    url,
    ...headers.filter(([name]) => /auth|sign|hmac/i.test(name)).map((header) => header.join(": ")),
  ]);
  const seen = SIGNATURES.filter(([sign]) => lines.some((line) => sign.test(line)));
  if (seen.length === 0 && !sentOwnJwt) return [];
  const vendors = new Set(sent.map(({ name }) => vendorOf(name)));
  return unsent.filter(({ name, value }) => {
    if (vendors.has(vendorOf(name)) || seen.some(([, variables]) => variables.test(name))) return true;
    return sentOwnJwt && (/JWT|SIGN/.test(name) || value.includes("PRIVATE KEY-----"));
  });
}
