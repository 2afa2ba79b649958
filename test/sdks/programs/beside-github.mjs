// Runs offtape with a stand-in for api.github.com in the same network namespace, then prints the stand-in's hits.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

const hits = [];
const server = createServer(async (request, response) => {
  hits.push(`${request.method} ${request.url} ${request.headers.authorization}`);
  const body = request.method === "POST" ? { id: 1, ...(await json(request)) } : { number: 7, title: "Cart is empty" };
  response.setHeader("content-type", "application/json").end(JSON.stringify(body));
});
await once(server.listen(0, "127.0.0.1"), "listening");

const upstream = ["--upstream", `https://api.github.com=http://127.0.0.1:${server.address().port}`];
const args = process.argv.slice(2).toSpliced(2, 0, ...upstream);
const [status] = await once(spawn(process.execPath, args, { stdio: ["ignore", 2, 2] }), "exit");
process.exitCode = status ?? 1;
server.close();
console.log(JSON.stringify(hits));
