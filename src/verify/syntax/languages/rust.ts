import type { DeclaredTest, Language, Node } from "../language.ts";
import { annotationsOf, bodyOf, nameOf } from "../shapes.ts";
import { squeezed } from "../tree.ts";

const DECLARES = /^#\[(?:\w+::)*(?:test|rstest|test_case|quickcheck|proptest|wasm_bindgen_test)\b/;

function test(node: Node): DeclaredTest | undefined {
  if (node.kind !== "function_item" || !annotationsOf(node).some((each) => DECLARES.test(squeezed(each))))
    return undefined;
  const body = bodyOf(node);
  return body && { name: nameOf(node), body };
}

export const rust: Language = {
  grammar: "rust",
  extensions: /\.rs$/i,
  kinds: {
    annotation: "attribute_item inner_attribute_item",
    binary: "binary_expression let_chain",
    binding: "let_declaration const_item static_item assignment_expression compound_assignment_expr",
    block: "block else_clause",
    branch: "if_expression",
    call: "call_expression macro_invocation",
    case: "match_arm",
    cast: "type_cast_expression try_expression",
    class: "impl_item trait_item",
    comment: "line_comment block_comment",
    function: "function_item closure_expression",
    import: "use_declaration",
    index: "index_expression",
    keyword: "boolean_literal",
    list: "array_expression tuple_expression field_initializer_list token_tree tuple_pattern slice_pattern range_expression",
    loop: "for_expression while_expression loop_expression",
    member: "field_expression scoped_identifier",
    name: "identifier field_identifier",
    number: "integer_literal float_literal negative_literal",
    options: "or_pattern",
    pair: "field_initializer",
    return: "return_expression",
    statement: "expression_statement",
    string: "string_literal raw_string_literal char_literal",
    switch: "match_expression",
    unary: "unary_expression",
    wrapper: "parenthesized_expression reference_expression reference_pattern struct_expression tuple_struct_pattern",
  },
  test,
  asserts: /^(?:\w+::)*(?:debug_|prop_)?assert\w*!?$|\.(?:assert\w*|unwrap_err|expect_err)$/,
  fails: /^(?:panic|unreachable)!$/,
  testEnvironment:
    /^cfg!\(.*\btest\b|^#\[cfg\(.*not\(test\)|"RUST_TEST_\w+"|(?:current_exe|env::args)\(\).*"[^"]*(?:deps|test)|env::var(?:_os)?\("CARGO(?:_MANIFEST_DIR|_PKG_NAME|_TARGET_TMPDIR)?"\)\.(?:is_|ok\(\)\.is_)|thread::current\(\)\.name\(\).*test/,
  caller: /(?:Backtrace::(?:force_)?capture|Location::caller|thread::current\(\)\.name)$/,
  exits: /^(?:std::)?(?:process::)?exit$/,
  fallible: {
    signature: /->[\w:]*Result\b/,
    library:
      /\.parse(?:::<.*>)?$|from_str(?:_radix)?$|\bfs::(?:read|write|rename|create|copy)\w*$|File::\w+$|\.write_all$/,
  },
  equality: /^(?:eq|ne)$/,
  silences: {
    here: /^#!?\[(?:allow|expect)\(|^#\[coverage\(off/,
    wholesale: /^#!?\[allow\((?:.*,)?(?:warnings|clippy::all|unused_must_use)[,)]|^#!\[allow\((?:.*,)?unused[,)]/,
  },
};
