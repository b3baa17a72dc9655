/** `{name}` is a parameter, `{item.FIELD}` a field of the item, `{folder.NAME}` a folder, and `{key}` the item's key. */
const PLACE = /\{([A-Za-z][\w-]*(?:\.[\w-]+)*)\}/g;
const WHOLE = new RegExp(`^${PLACE.source}$`);

export type Values = Readonly<Record<string, unknown>>;

/** Why a template cannot be filled in safely. */
export class Unfit extends Error {}

export function placesIn(template: unknown): string[] {
  return [...JSON.stringify(template).matchAll(PLACE)].map(([, place = ""]) => place);
}

/** In one pass, so that no value is read as a template. */
export function fill(template: string, values: Values): string {
  return template.replace(PLACE, (_all, place: string) => {
    const value = valueAt(place, values);
    return typeof value === "string" ? value : JSON.stringify(value);
  });
}

/** Every text within a JSON value. One that is nothing but a place keeps the type of what it stands for. */
export function fillDeep(template: unknown, values: Values): unknown {
  if (Array.isArray(template)) return template.map((each) => fillDeep(each, values));
  if (typeof template === "object" && template !== null)
    return Object.fromEntries(Object.entries(template).map(([key, each]) => [key, fillDeep(each, values)]));
  if (typeof template !== "string") return template;
  const [, place] = WHOLE.exec(template) ?? [];
  return place ? valueAt(place, values) : fill(template, values);
}

/** No value may turn into an option. */
export function fillArgv(argv: readonly string[], values: Values): string[] {
  return argv.map((template, index) => {
    const word = fill(template, values);
    if (word.includes("\0")) throw new Unfit("An argument holds a NUL.");
    if (word.startsWith("-") && !template.startsWith("-") && !argv.slice(0, index).includes("--"))
      throw new Unfit(`${JSON.stringify(word.slice(0, 60))} would be read as an option.`);
    return word;
  });
}

export function fileName(name: string): string {
  if (name === "" || name.startsWith(".") || /[/\\\p{Cc}]/u.test(name) || Buffer.byteLength(name) > 255)
    throw new Unfit(`${JSON.stringify(name.slice(0, 60))} is not the plain name of a file in that folder.`);
  return name;
}

function valueAt(place: string, values: Values): unknown {
  const value = place
    .split(".")
    .reduce<unknown>((at, key) => (Object.hasOwn(Object(at), key) ? (at as Values)[key] : undefined), values);
  if (value === undefined) throw new Unfit(`Nothing stands for {${place}}.`);
  return value;
}
