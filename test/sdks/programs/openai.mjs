import OpenAI from "openai";

const [url, prompt = "Say hello"] = process.argv.slice(2);
const openai = new OpenAI({ baseURL: `${url}/v1` });

const stream = await openai.chat.completions.create({
  model: "small",
  messages: [{ role: "user", content: prompt }],
  max_tokens: 16,
  logprobs: true,
  stream: true,
  stream_options: { include_usage: true },
});
const chunks = [];
for await (const chunk of stream) chunks.push(chunk);

const file = await openai.files.create({ file: new File(['{"a":1}\n'], "batch.jsonl"), purpose: "batch" });
console.log(JSON.stringify({ chunks, file }));
