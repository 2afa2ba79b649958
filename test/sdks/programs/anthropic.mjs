import Anthropic from "@anthropic-ai/sdk";

const [baseURL, prompt = "Say hello"] = process.argv.slice(2);
const deltas = [];
const { content, usage } = await new Anthropic({ baseURL }).messages
  .stream({ model: "small", max_tokens: 16, messages: [{ role: "user", content: prompt }] })
  .on("text", (delta) => deltas.push(delta))
  .finalMessage();
console.log(JSON.stringify({ deltas, content, usage }));
