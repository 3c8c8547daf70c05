#!/usr/bin/env node
// Runs the binary of this platform's package, and ends as that does.

import { spawn } from "node:child_process";
import { createRequire } from "node:module";
import process from "node:process";

const require = createRequire(import.meta.url);
const name = `hookproof-${process.platform}-${process.arch}`;
const isWindows = process.platform === "win32";

function fail(cause, help) {
  process.stderr.write(`error: ${cause}\nhelp: ${help}\n`);
  process.exit(2);
}

function findBinary() {
  try {
    return require.resolve(`${name}/hookproof${isWindows ? ".exe" : ""}`);
  } catch {
    return name in require("./package.json").optionalDependencies
      ? fail(`the package ${name} is not installed`, "install hookproof again, without --omit=optional")
      : fail(`there is no binary for ${process.platform} on ${process.arch}`, "build it from source with cargo");
  }
}

const binary = findBinary();
const child = spawn(binary, process.argv.slice(2), { stdio: "inherit" });
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"]) {
  // On Windows the console tells the child itself, and a signal from here would kill it.
  process.on(signal, () => isWindows || child.kill(signal));
}
child.on("error", (error) => fail(`cannot start ${binary}: ${error.code}`, "install hookproof again"));
child.on("exit", (code, signal) => {
  process.exitCode = code ?? 2;
  if (signal) {
    process.removeAllListeners(signal);
    process.kill(process.pid, signal);
  }
});
