// Joins with the options of the first argument, sends the command `steer`, and prints its result.
import { connect } from "@orrery/client";

try {
  const client = await connect(JSON.parse(process.argv[2]));
  console.log(JSON.stringify({ result: await client.send("steer") }));
  await client.close();
} catch (error) {
  console.log(JSON.stringify({ error: `${error.message} (${error.code})` }));
}
