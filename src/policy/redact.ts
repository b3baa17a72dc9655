export const REDACTED = "[redacted]";

/** A shorter value, such as the `ollama` or `dummy` that local servers take as a key, is not treated as a secret. */
const MIN_SECRET_LENGTH = 7;

// Every pattern here starts at a fixed word and is bounded or cannot fail late, which keeps the time linear.
const KEY_SHAPES = [
  /sk-(?=[\w-]{0,60}[A-Z\d][a-zA-Z\d]{7})[\w-]{20,}/, // OpenAI, Anthropic and their imitators
  /[sr]k_(?:live|test)_[A-Za-z\d]{16,}|whsec_[A-Za-z\d]{24,}/, // Stripe
  /gh[pousr]_[A-Za-z\d]{30,}|github_pat_\w{40,}|glpat-[\w-]{20,}/,
  /(?:AKIA|ASIA)[A-Z\d]{16}\b/, // AWS
  /AIza[\w-]{35}|ya29\.[\w-]{30,}|GOCSPX-[\w-]{24,}/, // Google
  /xox[abeprs]-\d[\w-]{10,}|xapp-\d[\w-]{10,}|hooks\.slack\.com\/services\/T[\w/]{20,}/,
  /(?:npm|hf|gsk|dop_v1|shpat)_[A-Za-z\d]{32,}|pypi-AgE[\w-]{40,}|xai-[A-Za-z\d]{40,}/,
  /SG\.[\w-]{22}\.[\w-]{43}|AGE-SECRET-KEY-1[A-Z\d]{58}/,
  /eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,}/, // a JSON Web Token
];
const KEY = new RegExp(`(?:(?<![\\w-])|(?<=\\\\n))(?:${KEY_SHAPES.map(({ source }) => source).join("|")})`, "g");
const PRIVATE_KEY =
  /-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----((?:[^-]|-(?!----)){0,16000})(-----END [A-Z ]{1,40}-----)?/g;
const URL_PASSWORD = /(:\/\/[^\s:/@"'`]{0,100}:)([^\s/"'`]{1,200})(?=@[\w[])/g;
const AUTHORIZATION = /(authorization["']?[:=, ]{1,4}["']?(?:bearer|basic|token) )([\w.~+/=-]{12,})/gi;
const SECRET_NAME = /pass(?:word|wd|phrase)|_pass|_pwd|token|secret|(?:api|access|private|secret|account)[_-]?key/i;
const ASSIGNMENT = new RegExp(
  `(${SECRET_NAME.source})(["']?[ \\t]{0,20}(?::=|=>|[:=])[ \\t]{0,20})` +
    `(?:(["'])([^\\s"']{1,500})(?=\\3)|([^\\s"'\`,;&=()[\\]{}<>\\\\]{1,500}={0,2})(?=[\\s"'&;]|\\\\n|$))`,
  "gi",
);
const PLACEHOLDER = /^[$%<{[*~/]|^\.\.?[/.]|[$#]\{|\{\w*\}|^x+$|^(?:true|false|null|none|undefined)$|^your|:\/\//i;

/** Hides the given values and whatever is plainly a credential. Code that only handles secrets stays as it is. */
export function redact(text: string, secrets: readonly string[]): string {
  return secrets
    .filter((secret) => secret.length >= MIN_SECRET_LENGTH)
    .sort((a, b) => b.length - a.length)
    .reduce((rest, secret) => rest.replaceAll(secret, REDACTED), text)
    .replace(PRIVATE_KEY, hideKeyBlock)
    .replace(KEY, REDACTED)
    .replace(URL_PASSWORD, (all, start, password) => (PLACEHOLDER.test(password) ? all : start + REDACTED))
    .replace(AUTHORIZATION, (all, start, value) => (/^[A-Z_]+$|^[a-z_-]+$/.test(value) ? all : start + REDACTED))
    .replace(ASSIGNMENT, (all, name, sign, quote = "", quoted, bare) =>
      isLiteralSecret(name, sign, quoted ?? bare, quote !== "") ? name + sign + quote + REDACTED : all,
    );
}

/** A key block may be cut short or split over string literals. Code that only names the header is left alone. */
function hideKeyBlock(block: string, body: string, footer: string | undefined): string {
  if (footer && /^[\w\s+/=\\:,-]+$/.test(body) && /\w{4}/.test(body)) return REDACTED;
  return /[A-Za-z\d+/]{40}/.test(body) ? block.replace(/[A-Za-z\d+/]{20,}={0,2}/g, REDACTED) : block;
}

function isLiteralSecret(name: string, sign: string, value: string, quoted: boolean): boolean {
  if (PLACEHOLDER.test(value)) return false;
  const isPassword = /pass|pwd/i.test(name);
  const isPath = /^[A-Za-z_$][\w$]*(?:(?:\??\.|::)[A-Za-z_$][\w$]*)+!?$/.test(value);
  // Shells and .env files write NAME=value without spaces, and code hardly ever does.
  if (sign === "=" && name === name.toUpperCase()) return !isPath && value.length >= (isPassword ? 4 : 8);
  const isRandom = value.length >= 16 && /\d[A-Za-z]+\d|\d{4}/.test(value) && /[A-Za-z]/.test(value) && !isPath;
  if (isRandom) return true;
  if (value.length < (isPassword ? 6 : 8) || isPath) return false;
  if (quoted) return /\d/.test(value) ? /[A-Za-z]/.test(value) || isPassword : isPassword && isPassphrase(value);
  // Unquoted, it may be a variable or a type, as in `password = password2` and `password: Uint8Array`.
  const isName = SECRET_NAME.test(value) || /^(?:[A-Z_]\w*|(?:bytes|u?int)\d+)$/.test(value) || sign.includes(" =");
  return isPassword && !isName && /\d/.test(value);
}

/** Words such as `required` and `current-password` describe a field. */
function isPassphrase(value: string): boolean {
  return !/pass/i.test(value) && (value.length >= 12 || /[!@#%^&*]/.test(value));
}
