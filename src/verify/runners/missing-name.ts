import { isTestFile } from "../syntax/tests.ts";

const MISSING_NAME = [
  /^(NameError|ImportError|ModuleNotFoundError)\b/,
  // An attribute of None is missing because of a wrong value.
  /^AttributeError: (?!'NoneType').*(has no attribute|does not have the attribute)/,
  /^TypeError: .*unexpected keyword argument/,
  /^ReferenceError: .* is not defined/,
  /^TypeError: .* is not a (function|constructor)/,
  /^\w*Error\b.*(Cannot find (module|package)|does not provide an export named)/,
  /^java\.lang\.(NoSuch(Method|Field)(Error|Exception)|NoClassDefFoundError|ClassNotFoundException)/,
];
const DEPENDENCY = /(^|\/)(node_modules|site-packages)\//;

/**
 * Whether a test failed only because it used a name that does not exist. The same error raised in the project's own
 * code is a real bug. `origin` is the file that raised the error, if that file is in the repository.
 */
export function isMissingName(error: string, origin?: string): boolean {
  const isFromCode = origin !== undefined && !isTestFile(origin) && !DEPENDENCY.test(origin);
  return !isFromCode && MISSING_NAME.some((pattern) => pattern.test(error));
}
