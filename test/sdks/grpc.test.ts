import { createServer } from "node:net";
import { Metadata, Server, ServerCredentials, status } from "@grpc/grpc-js";
import { expect, onTestFinished, test } from "vitest";
import { listen } from "../support/origin.ts";
import { Ledger } from "./programs/ledger.mjs";
import { newKey, roundTrip, WAYS } from "./round-trip.ts";

async function ledgerApi() {
  const keysSeen = [];
  const server = new Server();
  server.addService(Ledger.service, {
    Double({ request: { amount }, metadata }, done) {
      keysSeen.push(...metadata.get("x-api-key"));
      if (amount < 0) return done({ code: status.INVALID_ARGUMENT, details: "below zero" });
      const trailer = new Metadata();
      trailer.set("x-ledger-page", "7");
      done(null, { amount: amount * 2 }, trailer);
    },
    CountTo(call) {
      for (let amount = 1; amount <= call.request.amount; amount++) call.write({ amount });
      call.end();
    },
    Sum(call, done) {
      let sum = 0;
      call.on("data", ({ amount }) => (sum += amount)).on("end", () => done(null, { amount: sum }));
    },
    RunningSum(call) {
      let sum = 0;
      call.on("end", () => call.end());
      call.on("data", ({ amount }) => {
        sum += amount;
        call.write({ amount: sum });
      });
    },
  });
  onTestFinished(() => server.forceShutdown());
  const injector = server.createConnectionInjector(ServerCredentials.createInsecure());
  return { ...(await listen(createServer((socket) => injector.injectConnection(socket)))), keysSeen };
}

test.each(WAYS)("@grpc/grpc-js makes unary calls and every kind of stream, with %s", async (way) => {
  const api = await ledgerApi();
  const keys = () => ({ LEDGER_TOKEN: newKey(""), LEDGER_API_KEY: newKey("lk_") });

  const { live } = await roundTrip({ program: "grpc", way, api, keys });

  expect(live).toEqual({
    unary: { amount: 42, trailer: ["7"] },
    refused: { code: status.INVALID_ARGUMENT, details: "below zero", trailer: [] },
    serverStream: [{ amount: 1 }, { amount: 2 }, { amount: 3 }],
    clientStream: { amount: 6, trailer: [] },
    conversation: [5, 11, 18],
  });
  // The server saw the real key while offtape recorded.
  expect(api.keysSeen).toEqual(Array(4).fill(api.keysSeen[0]));
});
