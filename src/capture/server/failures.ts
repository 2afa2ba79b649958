import { codeOf, messageOf } from "../../errors.ts";
import type { NetworkError } from "../../interaction/types.ts";
import type { Call, Connection } from "./call.ts";

/** The origin closed the connection too soon, but in good order. These are the words of Node's HTTP client. */
export const HUNG_UP: NetworkError = { code: "ECONNRESET", message: "aborted" };

const isHangUp = ({ code, message }: NetworkError): boolean =>
  code === HUNG_UP.code && (message === HUNG_UP.message || message === "socket hang up");

export function networkErrorOf(error: unknown): NetworkError {
  return { code: codeOf(error) ?? "ERR_NETWORK", message: messageOf(error) };
}

/** Each client has its own error for a hang-up (`UND_ERR_SOCKET`, say), so that is acted out and not named. */
export function breakConnection({ socket, arrival }: Connection, error: NetworkError): void {
  if (isHangUp(error)) socket.end();
  else arrival.fail(error);
}

/** Fails the run and the call. Names only the origin, since a path may hold a secret. */
export function giveUp(call: Call, cause: unknown): NetworkError {
  const { code, message } = networkErrorOf(cause);
  const advice = code === "ERR_OFFTAPE_LIMIT" ? " To leave this host out of the recording, use --allow-host." : "";
  const error = { code, message: `${call.method} ${call.origin}: ${message}.${advice}` };
  call.tape.tell({ kind: "problem", message: error.message });
  call.client.fail(error);
  return error;
}

/** Turns away traffic that cannot be recorded. It counts as a miss. */
export function refuse({ arrival }: Connection, url: string, reason: string): void {
  arrival.tape().tell({ kind: "refused", method: "CONNECT", url, reason });
  arrival.fail({ code: "ERR_OFFTAPE_MISS", message: `offtape refused the connection to ${url}: ${reason}` });
}
