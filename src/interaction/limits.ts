export const MAX_BODY_BYTES: number = 256 * 2 ** 20;
export const MAX_SESSION_BYTES: number = 2 * 2 ** 30;
