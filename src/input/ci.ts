export function inCi(): boolean {
  return !["", "0", "false"].includes(process.env.CI ?? "");
}
