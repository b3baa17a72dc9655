import { redact } from "../policy/redact.ts";

interface PrivacyPattern {
  readonly of: string;
  readonly pattern: RegExp;
  /** Filters out false positives. */
  readonly confirm?: (match: string) => boolean;
}

/** Matches what only looks like an address: a git remote, an `@2x` image, or a domain reserved for examples. */
const NO_MAILBOX = /^git@|@\dx\.|[@.]example\.(?:com|org|net)$|\.(?:example|invalid|test|localhost)$/i;

const PATTERNS: readonly PrivacyPattern[] = [
  {
    of: "a secret",
    pattern: /\b(?:pass(?:word|phrase)|token|secret|api key)(?: (?:for|of|to)(?: \S+){1,4}?)? is:? \S{6,}/gi,
    confirm: (match) =>
      /\d/.test(match.slice(match.lastIndexOf(" "))) &&
      !/ \W?(?:\d+-\w+|base\d+|sha-?\d+|[A-Z\d]+_\w+)\S*$/.test(match),
  },
  {
    of: "an e-mail address",
    pattern: /[\p{L}\p{N}._%+-]{1,64}@(?:[\p{L}\p{N}-]{1,63}\.){1,8}\p{L}{2,}/gu,
    confirm: (match) => !NO_MAILBOX.test(match),
  },
  {
    of: "a bank account number",
    pattern: /\b[A-Z]{2}\d{2}(?: ?[A-Z\d]{4}){2,7}(?: ?[A-Z\d]{1,3})?\b/g,
    confirm: isIban,
  },
  {
    of: "a card number",
    pattern: /(?<![\w.-])[2-6]\d{3}(?:\d{9,15}|(?:[ -]\d{4}){3}|[ -]\d{6}[ -]\d{4,5})(?!\w)/g,
    confirm: passesLuhn,
  },
  { of: "a social security number", pattern: /(?<![\w-])\d{3}-\d{2}-\d{4}(?![\w-])/g },
  {
    of: "a phone number",
    pattern:
      /(?<![\w+])\+[1-9](?:[ .()-]{0,2}\d){8,14}(?!\w)|(?<![\w.-])(?:\(\d{3}\) ?|\d{3}[-.])\d{3}[-.]\d{4}(?![\w-])/g,
  },
  { of: "a phone number", pattern: /\b(?:(?:tele)?phone|tel|mobile|fax)\b[^\d\n]{0,15}\d(?:[ ()-]{0,2}\d){8,13}\b/gi },
];

/** Names any private data in the text, such as "a card number". Memory is permanent and goes into prompts. */
export function privateDataIn(text: string, secrets: readonly string[]): string | undefined {
  const plain = text.normalize("NFKC").replace(/\p{Cf}/gu, "");
  if (redact(plain, secrets) !== plain) return "a secret";
  return PATTERNS.find(({ pattern, confirm = () => true }) => plain.match(pattern)?.some(confirm))?.of;
}

function passesLuhn(number: string): boolean {
  const digits = [...number.replace(/\D/g, "")].reverse().map(Number);
  const weighted = digits.map((digit, index) => (index % 2 === 0 ? digit : digit * 2 - (digit > 4 ? 9 : 0)));
  return weighted.reduce((sum, each) => sum + each) % 10 === 0;
}

function isIban(number: string): boolean {
  const compact = number.replaceAll(" ", "");
  const digits = [...(compact.slice(4) + compact.slice(0, 4))].map((each) => Number.parseInt(each, 36)).join("");
  return BigInt(digits) % 97n === 1n;
}
