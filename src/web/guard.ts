import { randomBytes, timingSafeEqual } from "node:crypto";
import type { MiddlewareHandler } from "hono";
import { BelayError } from "../domain/error.ts";
import { digest } from "../domain/hash.ts";

/** The page may load its own script and styles and call its own server. It can do nothing else, nor be framed. */
const HEADERS = {
  "content-security-policy":
    "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src data:; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  "cache-control": "no-store",
  "referrer-policy": "no-referrer",
  "x-content-type-options": "nosniff",
  "cross-origin-resource-policy": "same-origin",
};

export function newToken(): string {
  return randomBytes(24).toString("base64url");
}

export function isToken(given: string | undefined, token: string): boolean {
  return timingSafeEqual(Buffer.from(digest(given ?? "")), Buffer.from(digest(token)));
}

/**
 * Host must name the loopback, since another site could point its own name there (DNS rebinding). Any port is allowed,
 * for the sake of SSH tunnels, but an Origin must match that host and port exactly.
 */
export const sameMachine: MiddlewareHandler = async (context, next) => {
  for (const [name, value] of Object.entries(HEADERS)) context.header(name, value);
  const [host = "", origin] = [context.req.header("host"), context.req.header("origin")];
  if (!/^(127\.0\.0\.1|localhost)(:\d+)?$/.test(host) || (origin !== undefined && origin !== `http://${host}`)) {
    const message = "Requests must go to 127.0.0.1 or localhost, and come from Belay's own page.";
    throw new BelayError("blocked", "foreign_origin", message, "Open the address that belay ui printed.");
  }
  await next();
};

/** The token is not a cookie, since browsers send cookies to every port. Only a GET may carry it in the query. */
export function requireToken(token: string): MiddlewareHandler {
  return async ({ req }, next) => {
    const given =
      req.header("authorization")?.replace(/^Bearer /, "") ?? (req.method === "GET" ? req.query("token") : undefined);
    if (!isToken(given, token)) {
      const message = "The token is missing, or is from an earlier launch of belay ui.";
      throw new BelayError("blocked", "unauthorized", message, "Open the address that belay ui printed.");
    }
    await next();
  };
}
