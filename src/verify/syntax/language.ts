import type { SgNode } from "@ast-grep/napi";

/** What a node is for, whatever its grammar calls it. */
export type NodeRole =
  | "annotation"
  | "assert"
  | "binary"
  | "binding"
  | "block"
  | "branch"
  | "call"
  | "case"
  /** Stands for its first part. */
  | "cast"
  | "catch"
  | "class"
  | "comment"
  | "finally"
  | "function"
  | "import"
  | "index"
  /** A literal with a name: true, false, null. */
  | "keyword"
  | "list"
  | "loop"
  | "member"
  | "name"
  | "number"
  /** Patterns of which one must match. */
  | "options"
  | "pair"
  | "return"
  | "statement"
  | "string"
  | "switch"
  | "throw"
  | "try"
  | "unary"
  /** Stands for its last part. */
  | "wrapper";

/** A syntax node in plain data, since each question to the native tree costs microseconds. */
export interface Node {
  readonly kind: string;
  readonly role: NodeRole | undefined;
  readonly source: ParsedSource;
  readonly parent: Node | undefined;
  /** Punctuation, keywords and comments included. */
  readonly children: readonly Node[];
  /** The children that are neither punctuation, keywords nor comments. */
  readonly parts: readonly Node[];
  /** Its place among its parent's children. */
  readonly place: number;
  readonly start: number;
  readonly end: number;
  readonly native: SgNode;
}

export interface ParsedSource {
  readonly path: string;
  readonly text: string;
  readonly language: Language;
  readonly root: Node;
  /** Every node that has a role, in the order of the text. */
  readonly nodes: readonly Node[];
  readonly lineStarts: readonly number[];
}

export interface DeclaredTest {
  readonly name: string;
  readonly body: Node;
}

/** All that Belay knows of a language. The expressions are tried on text without its white space. */
export interface Language {
  readonly grammar: string;
  readonly extensions: RegExp;
  /** The grammar's kinds of node, separated by spaces. */
  readonly kinds: Readonly<Partial<Record<NodeRole, string>>>;
  /** A comment that the compiler or the runner obeys. */
  readonly directive?: RegExp;
  /** The test that this node declares, if it does. */
  readonly test: (node: Node) => DeclaredTest | undefined;
  /** The callee of an assertion. */
  readonly asserts: RegExp;
  /** The callee of a call that fails a test outright. */
  readonly fails: RegExp;
  /** Code that can tell a test run from real use. */
  readonly testEnvironment: RegExp;
  /** Code that looks up who called it. */
  readonly caller: RegExp;
  /** The callee of a call that ends the process. */
  readonly exits: RegExp;
  /** Code that rewires the runner or its assertions. */
  readonly tampers?: RegExp;
  /** Where errors are values: the signature of a function that returns one, and library calls that do. */
  readonly fallible?: { readonly signature: RegExp; readonly library: RegExp };
  /** The name of a method that decides equality. */
  readonly equality: RegExp;
  /** A comment or an annotation that turns a check off: for a place, or wholesale. */
  readonly silences: { readonly here: RegExp; readonly wholesale: RegExp };
}
