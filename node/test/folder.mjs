import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll } from "vitest";

// Returns a new folder with these files, which lasts as long as the file of tests.
export function folder(files) {
  const dir = mkdtempSync(join(tmpdir(), "gavel-"));
  afterAll(() => rmSync(dir, { recursive: true, force: true, maxRetries: 5 }));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(dir, name), text);
  return dir;
}
