import { messageOf, OfftapeError } from "../errors.ts";
import { totalSize } from "../interaction/body.ts";
import type { Interaction, Session } from "../interaction/types.ts";
import { splitUrl } from "../interaction/url.ts";
import { counted } from "../report/terminal.ts";
import { newSalt, saveSession } from "../store/save.ts";
import type { Claim, SessionStore } from "../store/types.ts";
import type { Ending } from "./conclude.ts";
import type { Run } from "./run.ts";

const MODEL_HOSTS = [
  String.raw`api\.(openai\.com|anthropic\.com|mistral\.ai|cohere\.(ai|com)|groq\.com|x\.ai|deepseek\.com|together\.(ai|xyz))`,
  String.raw`api\.(fireworks|perplexity)\.ai|openrouter\.ai|.*\.openai\.azure\.com`,
  String.raw`(generativelanguage|(.*-)?aiplatform)\.googleapis\.com|bedrock-runtime\..*\.amazonaws\.com`,
];

/** Redacts what a run captured, all at once, and only then writes it. */
export function saveEnding(run: Run, status: Session["status"]): Ending {
  const { engine, plan, earlier, redactor } = run;
  const captured = engine.capture.interactions();
  const kept = keptInteractions(run);
  const consumedCount = engine.replayer.usedCount;
  if (plan.mode === "append" && earlier && captured.length === 0)
    return { interactionCount: earlier.count, consumedCount };

  const fresh = captured.flatMap((interaction) => edited(interaction, plan.settings.beforeSave) ?? []);
  const salt = earlier?.info.salt || newSalt();
  const { interactions, secretVariables, redactedCount, urlCount } = redactor.redact([...kept, ...fresh], salt);
  // A recording is as old as its oldest part.
  const base = kept.length > 0 ? earlier?.info : undefined;
  const { path, problem } = saveSession(plan.store as SessionStore, run.claim as Claim, {
    id: plan.sessionId,
    status,
    recordedAt: base?.recordedAt ?? new Date(run.startedAt).toISOString(),
    salt,
    secretVariables: { ...base?.secretVariables, ...secretVariables },
    addresses: { ...base?.addresses, ...engine.addresses },
    interactions,
  });

  const notices = [
    fresh.length === 0 &&
      "No calls were recorded. If the program does call an API, check that it ran that far and that the host is not allowed through.",
    kept.length > 0 && `Kept ${counted(kept.length, "interaction")} of the earlier recording.`,
    status === "failed" && path === plan.store?.path && "The run failed, so the recording is marked as failed.",
    status === "failed" && path !== plan.store?.path && `The run failed, so ${plan.store?.path} is unchanged.`,
    modelNotice(interactions),
  ];
  return {
    interactionCount: interactions.length,
    consumedCount,
    redactedCount,
    urlCount,
    savedTo: path,
    problems: problem ? [problem] : [],
    notices: notices.filter((text) => text !== false),
  };
}

/** Appending keeps everything. Recording some cases keeps those of the other cases. */
function keptInteractions({ earlier, plan: { mode, onlyCases } }: Run): Interaction[] {
  if (!earlier || (mode !== "append" && !onlyCases)) return [];
  const rerun = new Set([undefined, ...(onlyCases ?? [])]);
  return [...earlier.interactions()].filter(({ caseId }) => mode === "append" || !rerun.has(caseId));
}

function edited(interaction: Interaction, beforeSave: Run["plan"]["settings"]["beforeSave"]): Interaction | null {
  if (!beforeSave) return interaction;
  try {
    const result = beforeSave(interaction);
    return result === null ? null : checked(result ?? interaction);
  } catch (error) {
    throw new OfftapeError("ERR_OFFTAPE_USAGE", `beforeSave failed, so nothing was saved: ${messageOf(error)}`, {
      cause: error,
    });
  }
}

/** A hook that replaces a body cannot be expected to work out its chunks, so they go when they no longer add up. */
function checked(interaction: Interaction): Interaction {
  const { request, outcome } = interaction;
  if (!Buffer.isBuffer(request?.body) || !outcome || (outcome.kind === "response" && !Buffer.isBuffer(outcome.body))) {
    throw new Error("it must return null, nothing, or an interaction whose bodies are Buffers. It cannot be async.");
  }
  if (outcome.kind !== "response" || !outcome.chunks || totalSize(outcome.chunks) === outcome.body.length)
    return interaction;
  return { ...interaction, outcome: { ...outcome, chunks: undefined } };
}

function modelNotice(interactions: readonly Interaction[]): string | false {
  const isModel = new RegExp(`^(?:${MODEL_HOSTS.join("|")})$`);
  const hosts = [...new Set(interactions.map(({ request }) => splitUrl(request.url).origin.replace(/^.*\/\//, "")))];
  const models = hosts.filter((host) => isModel.test(host));
  return (
    models.length > 0 &&
    models.length < hosts.length &&
    `A model provider (${models.join(", ")}) is mixed with other APIs, so this recording will go stale for two reasons. Record the model separately, or leave it live with --allow-host.`
  );
}
