import { once } from "node:events";
import { createServer as createHttpServer } from "node:http";
import { createSecureServer } from "node:http2";
import { connect, createServer } from "node:net";
import { TLSSocket } from "node:tls";
import grpc from "@grpc/grpc-js";
import { WebSocketServer } from "ws";
import { authority } from "../support/certificates.ts";
import { listen, origin } from "../support/origin.ts";

function handle({ url, body }, response) {
  if (url === "/silent") return;
  if (url === "/open") response.write("first");
  else if (url === "/reset") response.write("abc", () => setTimeout(() => response.socket.resetAndDestroy(), 100));
  else if (url === "/whoami") response.end(response.socket.getPeerCertificate().subject.CN);
  else response.end(`${url}${body}`);
}

/** A gRPC server behind a relay that counts its connections. */
export async function grpcServer(credentials, finished) {
  const server = new grpc.Server();
  server.register("/Shop/Get", ({ request }, reply) => reply(null, `${request} pong`), Buffer.from, String, "unary");
  const port = await new Promise((resolve) =>
    server.bindAsync("127.0.0.1:0", credentials, (_, bound) => resolve(bound)),
  );
  finished(() => server.forceShutdown());
  return listen(
    createServer((socket) => join(socket, connect(port, "127.0.0.1"))),
    { finished },
  );
}

function join(one, other) {
  one.on("error", () => other.destroy()).pipe(other);
  other.on("error", () => one.destroy()).pipe(one);
}

function corporateProxy(finished) {
  const server = createHttpServer((request, response) => response.end(new URL(request.url).pathname));
  server.on("connect", ({ url }, socket) => {
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    join(socket, connect(Number(url.split(":")[1]), "127.0.0.1"));
  });
  return listen(server, { finished });
}

function database(identity, finished) {
  const server = createServer(async (socket) => {
    await once(socket.on("error", () => {}).write("ready") && socket, "data");
    socket.write("go on");
    new TLSSocket(socket, { isServer: true, ...identity }).on("secure", function () {
      this.end("rows");
    });
  });
  return listen(server, { finished });
}

/** Everything that fixtures/connections.mjs calls. `taped` are the servers that a replay must not reach. */
export async function startServers(finished) {
  const { ca, ...issue } = await authority();
  const identity = await issue.server();
  const options = { ...identity, ca, allowHTTP1: true, requestCert: true, rejectUnauthorized: false };
  const overTls = { scheme: "https", create: (listener) => createSecureServer(options, listener), finished };
  const plain = await origin(handle, { finished });
  new WebSocketServer({ server: plain.server }).on("connection", (socket) => {
    socket.on("message", (message) => socket.send(`${message} back`));
  });
  const [secure, allowed] = [await origin(handle, overTls), await origin(handle, overTls)];
  const proxy = await corporateProxy(finished);
  const pair = { private_key: Buffer.from(identity.key), cert_chain: Buffer.from(identity.cert) };
  const grpcPlain = await grpcServer(grpc.ServerCredentials.createInsecure(), finished);
  const grpcSecure = await grpcServer(grpc.ServerCredentials.createSsl(null, [pair]), finished);
  const setup = {
    ca,
    client: await issue.client(),
    plain: plain.url,
    secure: secure.url,
    allowed: allowed.url,
    proxy: proxy.url,
    databasePort: (await database(identity, finished)).port,
    grpcPorts: { plain: grpcPlain.port, secure: grpcSecure.port },
  };
  const closed = await listen(createServer(), { finished });
  closed.server.close();
  return {
    setup: { ...setup, closedPort: closed.port },
    secure,
    allowed,
    proxy,
    taped: [plain, secure, proxy, grpcPlain, grpcSecure],
  };
}
