import Stripe from "stripe";

const [url, amount = "1200"] = process.argv.slice(2);
const { hostname: host, port } = new URL(url);
const stripe = new Stripe(process.env.STRIPE_SECRET_KEY, { host, port, protocol: "http", maxNetworkRetries: 2 });

const card = { number: "4242".repeat(4), cvc: "314", exp_month: 12, exp_year: 2040 };
const method = await stripe.paymentMethods.create({ type: "card", card });
const intent = await stripe.paymentIntents.create({
  amount: Number(amount),
  currency: "eur",
  payment_method: method.id,
  metadata: { note: "50% off & more" },
});
const declined = await stripe.paymentIntents.confirm(intent.id).catch(({ type, code }) => ({ type, code }));
console.log(JSON.stringify({ intent, declined }));
