import { enabledKeys, type Folder, isShellSafe, type Recipe } from "./recipe.ts";

export function go(folder: Folder): Recipe | undefined {
  if (!folder.has("go.mod") && !folder.has("go.work")) return undefined;
  const used = [...folder.text("go.work").matchAll(/^\s*(?:use\s+)?(\.[^\s]*?)\/?\s*(?:\/\/.*)?$/gm)];
  const modules = used.map(([, path = ""]) => path).filter(isShellSafe);
  const downloads = /^require\b/m.test(folder.text("go.mod")) || modules.length > 0;
  return {
    tool: "go",
    setup: downloads && !folder.has("vendor/modules.txt") ? "go mod download" : undefined,
    check: `go test ${(modules.length > 0 ? modules : ["."]).map((path) => `${path}/...`).join(" ")}`,
    commands: ["go test", "go vet", "gofmt -l"],
  };
}

export function cargo(folder: Folder): Recipe | undefined {
  if (!folder.has("Cargo.toml")) return undefined;
  const manifest = folder.text("Cargo.toml");
  return {
    tool: "cargo",
    setup: /dependencies|^\[workspace\]/m.test(manifest) ? "cargo fetch" : undefined,
    check: /^\[workspace\]/m.test(manifest) ? "cargo test --workspace" : "cargo test",
    commands: ["cargo test", "cargo check", "cargo clippy", "cargo fmt --check"],
  };
}

export function maven(folder: Folder): Recipe | undefined {
  if (!folder.has("pom.xml")) return undefined;
  return {
    tool: "maven",
    // Surefire fetches its provider only when it runs a test, which `dependency:go-offline` does not do.
    setup: "mvn -B -q test clean -Dmaven.test.failure.ignore",
    check: "mvn -B -o test",
    commands: ["mvn -B -o test", "mvn -B -o compile"],
  };
}

export const MAKEFILES = ["GNUmakefile", "makefile", "Makefile"];

export function make(folder: Folder): Recipe | undefined {
  const text = folder.text(MAKEFILES.find(folder.has) ?? "");
  const has = (target: string): boolean => new RegExp(`^${target}\\s*:(?!=)`, "m").test(text);
  const target = ["test", "tests", "check"].find(has);
  if (!target) return undefined;
  return { tool: "make", check: `make ${target}`, commands: enabledKeys({ "make lint": has("lint") }) };
}
