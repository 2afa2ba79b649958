/** The decoded claims, if `value` is a signed JSON Web Token. */
export function claimsOf(value: string): Buffer | undefined {
  const claims = /^eyJ[\w-]+\.(e[wy][\w-]+|e30)\.[\w-]*$/.exec(value)?.[1];
  return claims === undefined ? undefined : Buffer.from(claims, "base64url");
}

/** A token that decodes like `jwt` and opens no door. Its signature is `placeholder`, spelled as valid base64url. */
export function unsignedCopy(jwt: string, claims: Buffer, placeholder: string): string {
  const signature = placeholder.slice(1, -1);
  const padded = signature.padEnd(Math.ceil(signature.length / 4) * 4, "_");
  return `${jwt.slice(0, jwt.indexOf("."))}.${claims.toString("base64url")}.${padded}`;
}
