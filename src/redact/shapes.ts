import { hasLetterAndDigit, looksRandom } from "./looks.ts";

export interface Shape {
  readonly rule: string;
  /** What it starts with: three characters or more. A longer start comes before a shorter one that it begins with. */
  readonly starts: readonly string[];
  /**
   * What follows. To keep the search linear, a pattern may fail only within a bounded distance.
   */
  readonly rest: RegExp;
  /** The start only says where a secret is. The secret is the first group of `rest`, and ends the match. */
  readonly isContext?: boolean;
  /** One more test of a match, for a start that is common in other text. */
  readonly test?: (value: string) => boolean;
}

/** A prefix, then at least `least` characters of `alphabet`. */
function token(rule: string, starts: string, least: number, alphabet = "\\w-"): Shape {
  return { rule, starts: starts.split(" "), rest: new RegExp(`[${alphabet}]{${least}}[${alphabet}]*`, "y") };
}

function after(rule: string, starts: string, rest: RegExp): Shape {
  return { rule, starts: starts.split(" "), rest, isContext: true };
}

const ALPHANUMERIC = "A-Za-z\\d";

export const SHAPES: readonly Shape[] = [
  {
    rule: "JWT",
    starts: ["eyJ"],
    rest: /[\w-]+(?:\.[\w-]*\.[\w-]*(?:\.[\w-]{8}[\w-]*\.[\w-]+)?)?/y,
    test: (value) => /\.\w/.test(value),
  },
  {
    rule: "private key",
    starts: ["-----BEGIN "],
    rest: /[A-Z\d ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:\s{1,4}[\w-]{1,20}: [^\r\n"\\\0]{1,80}){0,4}[A-Za-z\d+/=\s]{40}[A-Za-z\d+/=\s]*(?:-----END [A-Z\d ]{1,40}-----)?/y,
  },

  after("password in a URL", "://", /[^\t-\r /:?#"<>\\\0]{0,128}:([^\t-\r /?#"<>\\\0]{1,256})(?=@[\w[])/y),
  { ...after("token in a URL", "://", /([\w-]{16,256})(?=@\w)/y), test: looksRandom },
  { ...after("bearer token", "Bearer", / ([\w~+/-][\w.~+/-]*(?<!\.)={0,2})/y), test: looksRandom },
  after("Slack webhook", "hooks.slack.com/", /[a-z]{1,12}\/(?:[A-Z\d]{1,20}\/){1,3}([A-Za-z\d]{8,128})(?![\w/])/y),
  after("Discord webhook", "discord.com/ discordapp.com/", /api\/(?:v\d{1,2}\/)?webhooks\/\d{1,24}\/([\w-]+)/y),
  after("Teams webhook", "/IncomingWebhook/", /([\da-f]{32})/y),
  after("Zapier webhook", "hooks.zapier.com/", /hooks\/catch\/\d{1,12}\/(\w+)/y),
  after("Salesforce session", "00D", /[A-Za-z\d]{12}!([\w.]{40}[\w.]*)/y),
  after("Telegram bot token", "/bot", /(\d{1,16}:[\w-]+)/y),

  token("Anthropic key", "sk-ant-api03- sk-ant-admin01- sk-ant-oat01- sk-ant-", 20),
  token("OpenAI key", "sk-proj- sk-svcacct- sk-admin-", 20),
  token("OpenRouter key", "sk-or-v1-", 20),
  { ...token("API key", "sk-", 20), test: looksRandom },
  token("Stripe key", "sk_live_ sk_test_ rk_live_ rk_test_ whsec_", 16, ALPHANUMERIC),
  token("GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", 30, "\\w"),
  token("GitLab token", "glpat- gldt- glrt- glptt- gloas-", 20),
  { ...token("Slack token", "xoxb- xoxp- xoxa- xoxr- xoxs- xoxe- xoxc- xapp-", 10), test: hasLetterAndDigit },
  { rule: "AWS access key", starts: ["AKIA", "ASIA"], rest: /(?<![+/]....)[A-Z\d]{16}(?![A-Za-z\d+])/y },
  { rule: "Google API key", starts: ["AIza"], rest: /[\w-]{35}(?![\w+-])/y },
  token("Google OAuth token", "ya29.", 20, "\\w.-"),
  token("Google OAuth secret", "GOCSPX-", 20),
  { rule: "SendGrid key", starts: ["SG."], rest: /[\w-]{16,32}\.[\w-]{32}[\w-]*/y },
  token("npm token", "npm_", 36, ALPHANUMERIC),
  token("PyPI token", "pypi-AgE", 40),
  token("Docker token", "dckr_pat_ dckr_oat_", 20),
  token("Hugging Face token", "hf_", 34, ALPHANUMERIC),
  token("Groq key", "gsk_", 40, ALPHANUMERIC),
  token("xAI key", "xai-", 40, ALPHANUMERIC),
  token("Perplexity key", "pplx-", 40, ALPHANUMERIC),
  token("Replicate token", "r8_", 37, ALPHANUMERIC),
  token("Pinecone key", "pcsk_", 40, "\\w"),
  token("LangSmith key", "lsv2_pt_ lsv2_sk_", 32, "\\w"),
  token("Tavily key", "tvly-", 28),
  token("Notion token", "ntn_ secret_", 43, ALPHANUMERIC),
  token("Linear key", "lin_api_ lin_oauth_", 32, ALPHANUMERIC),
  token("Atlassian token", "ATATT3", 40, "\\w=-"),
  token("Figma token", "figd_", 32),
  token("Shopify token", "shpat_ shpca_ shppa_ shpss_", 32, ALPHANUMERIC),
  token("Square token", "sq0atp- sq0csp-", 22),
  token("DigitalOcean token", "dop_v1_ doo_v1_ dor_v1_", 64, "\\da-f"),
  token("Databricks token", "dapi", 32, "\\da-f"),
  token("Supabase key", "sbp_ sb_secret_", 30),
  token("Vault token", "hvs. hvb.", 24),
  token("Doppler token", "dp.pt. dp.st.", 40, "\\w.-"),
  token("1Password token", "ops_eyJ", 40, "\\w+/=-"),
  token("Grafana token", "glsa_ glc_", 32, "\\w+/="),
  token("Sentry token", "sntrys_ sntryu_", 40, "\\w+/="),
  token("Postman key", "PMAK-", 40),
  token("age key", "AGE-SECRET-KEY-1", 58, "A-Z\\d"),
];
