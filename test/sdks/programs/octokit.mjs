import { Octokit } from "@octokit/rest";

const [baseUrl, labels = "bug"] = process.argv.slice(2);
const octokit = new Octokit({ baseUrl, auth: process.env.GITHUB_TOKEN });
const issues = await octokit.paginate(octokit.issues.listForRepo, { owner: "acme", repo: "shop", labels, per_page: 2 });
console.log(JSON.stringify(issues.map(({ number }) => number)));
