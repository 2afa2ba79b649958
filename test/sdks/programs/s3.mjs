import { Readable } from "node:stream";
import { GetObjectCommand, ListObjectsV2Command, PutObjectCommand, S3Client } from "@aws-sdk/client-s3";
import { getSignedUrl } from "@aws-sdk/s3-request-presigner";

const [endpoint, note = "first note"] = process.argv.slice(2);
const s3 = new S3Client({ endpoint, region: "eu-west-1", forcePathStyle: true });
const Bucket = "reports";
const read = async (Key) => (await s3.send(new GetObjectCommand({ Bucket, Key }))).Body.transformToString();

await s3.send(new PutObjectCommand({ Bucket, Key: "notes/a b.txt", Body: note }));
// A stream goes up in aws-chunked framing, with its checksum in a trailer.
const Body = Readable.from([Buffer.from("streamed")]);
await s3.send(new PutObjectCommand({ Bucket, Key: "stream.txt", Body, ContentLength: 8 }));

const firstPage = await s3.send(new ListObjectsV2Command({ Bucket }));
const nextPage = await s3.send(
  new ListObjectsV2Command({ Bucket, ContinuationToken: firstPage.NextContinuationToken }),
);
const link = await getSignedUrl(s3, new GetObjectCommand({ Bucket, Key: "notes/a b.txt" }), { expiresIn: 60 });

console.log(
  JSON.stringify({
    listed: [firstPage, nextPage].flatMap((page) => page.Contents.map(({ Key }) => Key)),
    note: await read("notes/a b.txt"),
    presigned: await (await fetch(link)).text(),
    settings: JSON.parse(await read("settings.json")),
  }),
);
