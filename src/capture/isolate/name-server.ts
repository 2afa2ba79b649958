const HEADER_SIZE = 12;
const TYPE_A = 1;
const NO_SUCH_NAME = 3;

/**
 * The answer to one DNS query (RFC 1035). `resolve` gives a name's IPv4 address, or nothing if the name is not to
 * exist. Rejects if the query is malformed.
 */
export async function answerQuery(
  query: Buffer,
  resolve: (name: string) => Promise<string | undefined>,
): Promise<Buffer> {
  const labels: string[] = [];
  let offset = HEADER_SIZE;
  for (let size = query.readUInt8(offset++); size > 0; size = query.readUInt8(offset++)) {
    labels.push(query.toString("latin1", offset, offset + size));
    offset += size;
  }
  const wantsAddress = query.readUInt16BE(offset) === TYPE_A;
  const address = await resolve(labels.join(".").toLowerCase());
  // The question's own name, type A, class IN, no time to live, and four bytes.
  const record =
    address && wantsAddress ? [0xc0, 12, 0, 1, 0, 1, 0, 0, 0, 0, 0, 4, ...address.split(".").map(Number)] : [];
  const flagsAndCounts = [0x85, 0x80 | (address ? 0 : NO_SUCH_NAME), 0, 1, 0, record.length > 0 ? 1 : 0, 0, 0, 0, 0];
  return Buffer.from([
    ...query.subarray(0, 2),
    ...flagsAndCounts,
    ...query.subarray(HEADER_SIZE, offset + 4),
    ...record,
  ]);
}
