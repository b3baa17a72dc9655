/** `{name}` is a parameter, `{item.FIELD}` a field of the item, `{folder.NAME}` a folder, and `{key}` the item's key. */
const PLACEHOLDER = /\{([A-Za-z][\w-]*(?:\.[\w-]+)*)\}/g;
const WHOLE_PLACEHOLDER = new RegExp(`^${PLACEHOLDER.source}$`);

export type Values = Readonly<Record<string, unknown>>;

/** This is thrown when a template or a source yields a value that cannot be used safely. */
export class UnusableValue extends Error {}

export function placeholdersIn(template: unknown): string[] {
  return [...JSON.stringify(template).matchAll(PLACEHOLDER)].map(([, placeholder = ""]) => placeholder);
}

/** Fills a template in one pass, so that no value is itself read as a template. */
export function fill(template: string, values: Values): string {
  return template.replace(PLACEHOLDER, (_all, placeholder: string) => {
    const value = valueAt(placeholder, values);
    return typeof value === "string" ? value : JSON.stringify(value);
  });
}

/** Fills every string in a JSON value. A string that is a single placeholder keeps the type of its value. */
export function fillDeep(template: unknown, values: Values): unknown {
  if (Array.isArray(template)) return template.map((each) => fillDeep(each, values));
  if (typeof template === "object" && template !== null)
    return Object.fromEntries(Object.entries(template).map(([key, each]) => [key, fillDeep(each, values)]));
  if (typeof template !== "string") return template;
  const [, placeholder] = WHOLE_PLACEHOLDER.exec(template) ?? [];
  return placeholder ? valueAt(placeholder, values) : fill(template, values);
}

/** Fills a command's arguments, and refuses a value that the program would read as an option. */
export function fillArgv(argv: readonly string[], values: Values): string[] {
  return argv.map((template, index) => {
    const word = fill(template, values);
    if (word.includes("\0")) throw new UnusableValue("An argument holds a NUL.");
    if (word.startsWith("-") && !template.startsWith("-") && !argv.slice(0, index).includes("--"))
      throw new UnusableValue(`${JSON.stringify(word.slice(0, 60))} would be read as an option.`);
    return word;
  });
}

export function fileName(name: string): string {
  if (name === "" || name.startsWith(".") || /[/\\\p{Cc}]/u.test(name) || Buffer.byteLength(name) > 255)
    throw new UnusableValue(`${JSON.stringify(name.slice(0, 60))} is not the plain name of a file in that folder.`);
  return name;
}

function valueAt(placeholder: string, values: Values): unknown {
  const value = placeholder
    .split(".")
    .reduce<unknown>((at, key) => (Object.hasOwn(Object(at), key) ? (at as Values)[key] : undefined), values);
  if (value === undefined) throw new UnusableValue(`Nothing stands for {${placeholder}}.`);
  return value;
}
