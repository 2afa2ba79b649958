import { once } from "node:events";
import { credentials, Metadata } from "@grpc/grpc-js";
import { Ledger } from "./ledger.mjs";

const [url, amount = "21"] = process.argv.slice(2);
const ledger = new Ledger(new URL(url).host, credentials.createInsecure());
const metadata = new Metadata();
metadata.set("authorization", `Bearer ${process.env.LEDGER_TOKEN}`);
metadata.set("x-api-key", process.env.LEDGER_API_KEY);
const options = () => ({ deadline: Date.now() + 30_000 });

/** The reply or error of a call that has one, with its trailer. */
async function outcomeOf(start) {
  let outcome;
  const call = start((error, reply) => {
    outcome = error ? { code: error.code, details: error.details } : reply;
  });
  const status = await new Promise((resolve) => call.on("status", resolve));
  return { ...outcome, trailer: status.metadata.get("x-ledger-page") };
}

const unary = await outcomeOf((done) => ledger.Double({ amount: Number(amount) }, metadata, options(), done));
const refused = await outcomeOf((done) => ledger.Double({ amount: -1 }, metadata, options(), done));
const serverStream = await ledger.CountTo({ amount: 3 }, metadata, options()).toArray();
const clientStream = await outcomeOf((done) => {
  const call = ledger.Sum(metadata, options(), done);
  for (const each of [1, 2, 3]) call.write({ amount: each });
  return call.end();
});

// Each message waits for the answer to the one before.
const both = ledger.RunningSum(metadata, options());
const conversation = [];
for (const each of [5, 6, 7]) {
  both.write({ amount: each });
  conversation.push((await once(both, "data"))[0].amount);
}
await once(both.end(), "end");

ledger.close();
console.log(JSON.stringify({ unary, refused, serverStream, clientStream, conversation }));
