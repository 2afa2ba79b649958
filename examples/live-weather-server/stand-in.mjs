// Plays Open-Meteo and Frankfurter on loopback. The shapes are the real APIs'; the readings are made up.
import { once } from "node:events";
import { createServer } from "node:http";

const ORIGINS = ["https://geocoding-api.open-meteo.com", "https://api.open-meteo.com", "https://api.frankfurter.dev"];

const PLACES = [
  { id: 1835848, name: "Seoul", latitude: 37.566, longitude: 126.9784, country_code: "KR", country: "South Korea" },
];
const RATES = { USD: { KRW: 1412.35, EUR: 0.9134 } };

/** Each route returns a body, or nothing for a 404. */
const ROUTES = {
  "/v1/search": ({ name }) => {
    const results = PLACES.filter((place) => place.name === name);
    // The real API leaves `results` out when there are none.
    return { ...(results.length > 0 && { results }), generationtime_ms: 0.61 };
  },
  "/v1/forecast": ({ latitude, longitude }) => ({
    latitude: Number(latitude),
    longitude: Number(longitude),
    generationtime_ms: 0.03,
    utc_offset_seconds: 0,
    timezone: "GMT",
    timezone_abbreviation: "GMT",
    elevation: 38,
    current_units: { time: "iso8601", interval: "seconds", temperature_2m: "°C", wind_speed_10m: "km/h" },
    current: { time: "2026-10-05T05:30", interval: 900, temperature_2m: 21.4, wind_speed_10m: 7.9 },
  }),
  "/v1/latest": ({ base, symbols }) => {
    const rate = RATES[base]?.[symbols];
    return rate && { amount: 1, base, date: "2026-10-02", rates: { [symbols]: rate } };
  },
};

/** `flags` tell offtape to send the calls for the three real origins here. */
export async function startStandIn() {
  const server = createServer((request, response) => {
    const { pathname, searchParams } = new URL(request.url, "http://localhost");
    const body = ROUTES[pathname]?.(Object.fromEntries(searchParams));
    response.statusCode = body ? 200 : 404;
    response.setHeader("content-type", "application/json; charset=utf-8");
    response.end(JSON.stringify(body ?? { message: "not found" }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${server.address().port}`;
  return { server, flags: ORIGINS.flatMap((origin) => ["--upstream", `${origin}=${url}`]) };
}
