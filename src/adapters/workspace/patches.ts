import { BelayError } from "../../domain/error.ts";
import type { Tree } from "../../domain/ports/workspace.ts";
import { errorSummary } from "./git.ts";
import type { ObjectStore } from "./object-store.ts";

const REMAKE = "`git diff --binary --no-color --output=FILE`";

/** Accepts what `git apply` does: paths from the repository's root, with prefixes such as `a/` and `b/`. */
export async function applyPatch(store: ObjectStore, tree: Tree, patch: Uint8Array): Promise<Tree> {
  // Latin-1 keeps each byte as it is. Git would skip a first header that follows a byte-order mark.
  const text = Buffer.from(patch)
    .toString("latin1")
    .replace(/^\xef\xbb\xbf/, "");
  if (/^[ \t\r\n]*$/.test(text)) return tree;
  return store.withIndex(async (index) => {
    await store.git(["read-tree", tree], { index });
    const input = Buffer.from(text, "latin1");
    const { code, errors } = await store.tryGit(["apply", "--cached", "--whitespace=nowarn"], { index, input });
    if (code !== 0) throw refusal(errors);
    return (await store.git(["write-tree"], { index })).toString().trim();
  });
}

function refusal(errors: string): BelayError {
  const binary = /cannot apply binary patch to '(.*)' without full index/.exec(errors)?.[1];
  if (binary) {
    const message = `The patch says that ${binary} changed, but lacks its content.`;
    return new BelayError("usage", "invalid_patch", message, `Make it again with ${REMAKE}.`);
  }
  if (/No valid patches|unrecognized input|corrupt|without header|lacks filename|invalid path/.test(errors)) {
    const message = `This is not a patch that git can read: ${errorSummary(errors).replace(/ \(allow with.*/, "")}.`;
    const next = `Git reads no patch that was saved as UTF-16, in colour, or cut short. Make it again with ${REMAKE}.`;
    return new BelayError("usage", "invalid_patch", message, next);
  }
  const next = `Name the commit that it was made against with --base. If it was saved with other line endings (CRLF), or its paths lack a/ and b/, make it again with ${REMAKE}.`;
  return new BelayError("usage", "patch_does_not_apply", `The patch does not apply: ${errorSummary(errors)}.`, next);
}
