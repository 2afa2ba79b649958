import { generateKeyPairSync, randomBytes, sign } from "node:crypto";
import { isIP } from "node:net";

// An X.509 library takes longer to import than a whole replay of a small program, and the authority has to exist
// before any child starts. So the two fixed shapes of certificate (RFC 5280) are spelled out here.

/** Signs for any host. Its key exists only in this process's memory, and dies with it. */
export interface Authority {
  /** PEM. */
  readonly certificate: string;
  /** A key and a certificate, both PEM, for a name or an address. */
  issue(host: string): { key: string; cert: string };
}

const YEAR_MS = 365 * 24 * 3600 * 1000;

function der(tag: number, ...parts: readonly Buffer[]): Buffer {
  const body = Buffer.concat(parts);
  const { length } = body;
  const size = length < 0x80 ? [length] : length < 0x100 ? [0x81, length] : [0x82, length >> 8, length & 0xff];
  return Buffer.concat([Buffer.from([tag, ...size]), body]);
}

const hex = (digits: string): Buffer => Buffer.from(digits, "hex");
const sequence = (...parts: readonly Buffer[]): Buffer => der(0x30, ...parts);
const octets = (value: Buffer): Buffer => der(0x04, value);
const oid = (digits: string): Buffer => der(0x06, hex(digits));
const commonName = (text: string): Buffer => sequence(der(0x31, sequence(oid("550403"), der(0x0c, Buffer.from(text)))));
const utcTime = (ms: number): Buffer =>
  der(0x17, Buffer.from(new Date(ms).toISOString().replace(/^..|[-T:]|\.\d+/g, "")));

const TRUE = hex("0101ff");
const VERSION_3 = der(0xa0, hex("020102"));
const ECDSA_WITH_SHA256 = sequence(oid("2a8648ce3d040302"));

// Python 3.13 verifies strictly, and wants every one of these.
const EXTENSIONS = {
  isAuthority: sequence(oid("551d13"), TRUE, octets(sequence(TRUE))),
  signsCertificates: sequence(oid("551d0f"), TRUE, octets(hex("03020204"))),
  servesTls: sequence(oid("551d25"), octets(sequence(oid("2b06010505070301")))),
  keyId: (id: Buffer): Buffer => sequence(oid("551d0e"), octets(octets(id))),
  issuerKeyId: (id: Buffer): Buffer => sequence(oid("551d23"), octets(sequence(der(0x80, id)))),
  alternativeName: (name: Buffer): Buffer => sequence(oid("551d11"), octets(sequence(name))),
};

function generalName(host: string): Buffer {
  if (!isIP(host)) return der(0x82, Buffer.from(host));
  if (isIP(host) === 4) return der(0x87, Buffer.from(host.split(".").map(Number)));
  // The URL parser rewrites a dotted tail as groups.
  const halves = new URL(`http://[${host}]`).hostname.slice(1, -1).split("::");
  const [left = "", right = ""] = halves.map((half) => half.replace(/\w+:?/g, (group) => fourDigits(group)));
  return der(0x87, hex(left + right.padStart(32 - left.length, "0")));
}

const fourDigits = (group: string): string => group.replace(":", "").padStart(4, "0");

export function createAuthority(): Authority {
  const { publicKey, privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const keyId = randomBytes(20);
  const issuer = commonName(`offtape ${keyId.toString("hex", 0, 8)}`);

  function certify(subject: Buffer, subjectKey: Buffer, ...extensions: readonly Buffer[]): string {
    const serial = der(0x02, hex("01"), randomBytes(15));
    const validity = sequence(utcTime(Date.now() - YEAR_MS), utcTime(Date.now() + YEAR_MS));
    const fields = [VERSION_3, serial, ECDSA_WITH_SHA256, issuer, validity, subject, subjectKey];
    const signed = sequence(...fields, der(0xa3, sequence(...extensions)));
    const whole = sequence(signed, ECDSA_WITH_SHA256, der(0x03, hex("00"), sign("sha256", signed, privateKey)));
    const lines = whole.toString("base64").replace(/.{1,64}/g, "$&\n");
    return `-----BEGIN CERTIFICATE-----\n${lines}-----END CERTIFICATE-----\n`;
  }

  return {
    certificate: certify(
      issuer,
      publicKey.export({ type: "spki", format: "der" }),
      EXTENSIONS.isAuthority,
      EXTENSIONS.signsCertificates,
      EXTENSIONS.keyId(keyId),
    ),
    issue(host) {
      const pair = generateKeyPairSync("ec", { namedCurve: "P-256" });
      const cert = certify(
        commonName("offtape"),
        pair.publicKey.export({ type: "spki", format: "der" }),
        EXTENSIONS.servesTls,
        EXTENSIONS.issuerKeyId(keyId),
        EXTENSIONS.alternativeName(generalName(host)),
      );
      return { key: pair.privateKey.export({ type: "pkcs8", format: "pem" }).toString(), cert };
    },
  };
}
