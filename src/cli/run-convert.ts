import { type Converted, convert } from "../convert/convert.ts";
import { resolveSettings } from "../options/resolve.ts";
import { withProgress } from "../report/progress.ts";
import { counted, printable } from "../report/terminal.ts";
import { optionsOf } from "./flags.ts";

export function runConvert(input: string, output: string, flags: { sessionId?: string; force?: boolean }): void {
  const { sessionId, force = false } = flags;
  const settings = resolveSettings(optionsOf(flags));
  const converted = convert({ input, output, sessionId, force, settings, watch: withProgress });
  process.stdout.write(printable(`${reportLines(converted, output).join("\n")}\n`));
}

function reportLines({ sessionCount, interactionCount, imported, losses }: Converted, output: string): string[] {
  const sessions = sessionCount > 1 ? ` in ${sessionCount} sessions` : "";
  const origin = imported ? ` from ${imported.recorder}` : "";
  const lines = [`Wrote ${counted(interactionCount, "interaction")}${sessions}${origin} to ${output}.`];
  if (imported) {
    const { redactedCount, placeholderCount } = imported;
    lines.push(`Redacted ${counted(redactedCount, "value")}. Only the request headers that it stored are compared.`);
    if (placeholderCount > 0)
      lines.push(`Any value matches in place of its ${counted(placeholderCount, "placeholder")}.`);
  }
  if (losses.size > 0) lines.push("Not carried over:");
  for (const [what, count] of losses) lines.push(`  ${what}${count > 1 ? ` (${count} times)` : ""}`);
  return lines;
}
