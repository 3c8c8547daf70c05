// Prints its port, and answers one request with notes.json.

import { closeSync, readFileSync, writeSync } from "node:fs";
import { createServer } from "node:http";
import { exit } from "node:process";
import { setTimeout } from "node:timers";

const server = createServer((_, response) => response.end(readFileSync("notes.json"), () => exit()));
server.listen(0, "127.0.0.1", () => {
  writeSync(1, `${server.address().port}`);
  closeSync(1);
});
setTimeout(exit, 120_000);
