import { execFileSync } from "node:child_process";
import { hash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { scratch, writeFiles } from "../../support/scratch.ts";
import { listener } from "./fixture.ts";

export const TINY = "<groupId>shop</groupId><artifactId>tiny</artifactId><version>1</version>";
export const pom = (body) => `<project><modelVersion>4.0.0</modelVersion>${body}<packaging>pom</packaging></project>`;
export const CHILD_POM = pom(`<parent>${TINY}<relativePath/></parent><artifactId>app</artifactId>`);

/** A registry on loopback with one package, `tiny`, for npm, pip, Go, cargo and Maven. */
export async function registry() {
  const folder = scratch();
  writeFiles(folder, {
    "package/package.json": { name: "tiny", version: "1.0.0" },
    "package/index.js": 'module.exports = "tiny";',
    "tiny.py": "NAME = 'tiny'\n",
    "tiny-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: tiny\nVersion: 1.0\n",
    "tiny-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    "tiny-1.0.dist-info/RECORD": "",
    "shop.example/tiny@v1.0.0/tiny.go": 'package tiny\n\nconst Name = "tiny"\n',
    "tiny-1.0.0/Cargo.toml": '[package]\nname = "tiny"\nversion = "1.0.0"\nedition = "2021"\n',
    "tiny-1.0.0/src/lib.rs": 'pub const NAME: &str = "tiny";',
  });
  const wheel = "tiny-1.0-py3-none-any.whl";
  const built = (name, program, ...args) => {
    if (!existsSync(join(folder, name))) execFileSync(program, args, { cwd: folder });
    return readFileSync(join(folder, name));
  };
  const crate = () => built("tiny.crate", "tar", "czf", "tiny.crate", "tiny-1.0.0");
  const zip = "import zipfile, sys; zipfile.ZipFile('go.zip', 'w').write(sys.argv[1])";
  return listener((request, response) => {
    const version = { name: "tiny", version: "1.0.0", dist: { tarball: `http://${request.headers.host}/tiny.tgz` } };
    const pages = {
      "/tiny": () => JSON.stringify({ name: "tiny", "dist-tags": { latest: "1.0.0" }, versions: { "1.0.0": version } }),
      "/tiny.tgz": () => built("tiny.tgz", "tar", "czf", "tiny.tgz", "package"),
      "/simple/tiny/": () => `<!DOCTYPE html><a href="/${wheel}">${wheel}</a>`,
      [`/${wheel}`]: () => built(wheel, "python3", "-m", "zipfile", "-c", wheel, "tiny.py", "tiny-1.0.dist-info"),
      "/shop.example/tiny/@v/v1.0.0.info": () => JSON.stringify({ Version: "v1.0.0" }),
      "/shop.example/tiny/@v/v1.0.0.mod": () => "module shop.example/tiny\n",
      "/shop.example/tiny/@v/v1.0.0.zip": () =>
        built("go.zip", "python3", "-c", zip, "shop.example/tiny@v1.0.0/tiny.go"),
      "/config.json": () => JSON.stringify({ dl: `http://${request.headers.host}/crates` }),
      "/ti/ny/tiny": () =>
        JSON.stringify({ name: "tiny", vers: "1.0.0", deps: [], features: {}, cksum: hash("sha256", crate()) }),
      "/crates/tiny/1.0.0/download": crate,
      "/shop/tiny/1/tiny-1.pom": () => pom(TINY),
    };
    const type = request.url.startsWith("/simple") ? "text/html" : "application/json";
    response.writeHead(pages[request.url] ? 200 : 404, { "content-type": type }).end(pages[request.url]?.());
  });
}
