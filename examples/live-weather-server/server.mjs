// An ordinary MCP server: nothing in it knows about offtape.
import { McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import * as z from "zod";

async function getJson(endpoint, query) {
  const response = await fetch(`${endpoint}?${new URLSearchParams(query)}`);
  if (!response.ok) throw new Error(`${endpoint} answered ${response.status}`);
  return response.json();
}

async function getWeather({ city }) {
  const { results } = await getJson("https://geocoding-api.open-meteo.com/v1/search", { name: city, count: 1 });
  if (!results?.length) throw new Error(`Unknown city: ${city}`);
  const { name, country, latitude, longitude } = results[0];
  const { current } = await getJson("https://api.open-meteo.com/v1/forecast", {
    latitude,
    longitude,
    current: "temperature_2m,wind_speed_10m",
  });
  return { city: name, country, tempC: current.temperature_2m, windKmh: current.wind_speed_10m };
}

async function convertCurrency({ amount, from, to }) {
  const { date, rates } = await getJson("https://api.frankfurter.dev/v1/latest", { base: from, symbols: to });
  return { amount: Math.round(amount * rates[to] * 100) / 100, currency: to, rate: rates[to], date };
}

const asText = (tool) => async (input) => ({ content: [{ type: "text", text: JSON.stringify(await tool(input)) }] });
const currency = (example) =>
  z
    .string()
    .regex(/^[A-Z]{3}$/)
    .meta({ description: "An ISO 4217 code", examples: [example] });

serveStdio(() => {
  const server = new McpServer({ name: "live-weather-server", version: "1.0.0" });
  server.registerTool(
    "get_weather",
    {
      description: "The temperature and wind in a city right now",
      inputSchema: z.object({ city: z.string().meta({ examples: ["Seoul"] }) }),
      annotations: { readOnlyHint: true },
    },
    asText(getWeather),
  );
  server.registerTool(
    "convert_currency",
    {
      description: "Converts an amount at the latest reference rate",
      inputSchema: z.object({ amount: z.number().positive(), from: currency("USD"), to: currency("KRW") }),
      annotations: { readOnlyHint: true },
    },
    asText(convertCurrency),
  );
  return server;
});
