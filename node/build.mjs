// Compiles gavel into the package. GOOS and GOARCH pick another platform.
import { execFileSync } from "node:child_process";
import { copyFileSync, existsSync, mkdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

const here = dirname(fileURLToPath(import.meta.url));
const source = dirname(here);
if (!existsSync(join(source, "cmd", "gavel"))) {
  throw new Error("Gavel's Go source is missing; in a whole clone, run `npm pack ./node`");
}

/** @param {string[]} args */
function go(...args) {
  return execFileSync("go", args, { cwd: source, env: { ...process.env, CGO_ENABLED: "0" }, encoding: "utf8" });
}

const [system, processor] = go("env", "GOOS", "GOARCH").trim().split(/\s+/);
const platform = `${system.replace("windows", "win32")}-${processor.replace("amd64", "x64")}`;
const dist = join(here, "dist");
rmSync(dist, { recursive: true, force: true });
mkdirSync(dist);
go("build", "-trimpath", "-ldflags=-s -w", "-o", join(dist, platform) + "/", "./cmd/gavel");
copyFileSync(join(source, "LICENSE"), join(dist, "LICENSE"));
