// Joins the game `ledger` at a URL, adds each number up to a count, and prints the sums.
import { connect } from "@orrery/client";

const client = await connect({ url: process.argv[2] });
const sums = [];
for (let n = 1; n <= Number(process.argv[3]); n++) {
  sums.push(Number((await client.send("add", { n })).sum));
}
console.log(JSON.stringify(sums));
await client.close();
