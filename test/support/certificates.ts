import "reflect-metadata";
import { KeyObject, randomBytes, webcrypto } from "node:crypto";
import { isIP } from "node:net";
import * as x509 from "@peculiar/x509";

const ALGORITHM = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
const DAY_MS = 86_400_000;

const newKeys = () => webcrypto.subtle.generateKey(ALGORITHM, true, ["sign", "verify"]);
const basics = (days = 30) => ({
  serialNumber: `01${randomBytes(8).toString("hex")}`,
  notBefore: new Date(Date.now() - 2 * DAY_MS),
  notAfter: new Date(Date.now() + days * DAY_MS),
  signingAlgorithm: ALGORITHM,
});

/**
 * A private certificate authority, with the extensions that Python 3.13's strict checks want. `ca` is its PEM.
 * `server(names, { days })` and `client(name)` each give a `{ key, cert }` in PEM. `days: -1` has expired.
 */
export async function authority(title = "offtape test CA") {
  const keys = await newKeys();
  const root = await x509.X509CertificateGenerator.createSelfSigned({
    ...basics(),
    name: `CN=${title}`,
    keys,
    extensions: [
      new x509.BasicConstraintsExtension(true, undefined, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign | x509.KeyUsageFlags.cRLSign, true),
      await x509.SubjectKeyIdentifierExtension.create(keys.publicKey),
    ],
  });

  async function issue(names, usage, days) {
    const { publicKey, privateKey } = await newKeys();
    const certificate = await x509.X509CertificateGenerator.create({
      ...basics(days),
      subject: `CN=${names[0]}`,
      issuer: root.subject,
      publicKey,
      signingKey: keys.privateKey,
      extensions: [
        new x509.SubjectAlternativeNameExtension(names.map((value) => ({ type: isIP(value) ? "ip" : "dns", value }))),
        new x509.ExtendedKeyUsageExtension([usage]),
        await x509.AuthorityKeyIdentifierExtension.create(keys.publicKey),
      ],
    });
    const key = KeyObject.from(privateKey).export({ type: "pkcs8", format: "pem" });
    return { key, cert: `${certificate.toString("pem")}\n` };
  }

  return {
    ca: `${root.toString("pem")}\n`,
    server: (names = ["localhost", "127.0.0.1"], { days = 30 } = {}) =>
      issue(names, x509.ExtendedKeyUsage.serverAuth, days),
    client: (name = "client.test") => issue([name], x509.ExtendedKeyUsage.clientAuth),
  };
}
