import type { Chunk, Index, Search, SearchCollection } from "../../domain/ports/search.ts";
import type { Server } from "../store/postgres/connection.ts";
import { MAX_RANKED } from "./tables.ts";

/** Increase this when chunking or tokenising changes, so that the index is rebuilt. */
const FORMAT = 1;

const ADD = `WITH added AS (
    INSERT INTO belay.documents SELECT $1, * FROM unnest($2::text[], $3::integer[], $4::integer[]) ORDER BY 2
    ON CONFLICT DO NOTHING RETURNING key)
  INSERT INTO belay.chunks (shelf, key, first, last, body, terms)
  SELECT $1, key, first, last, body, string_to_array(terms, ' ')
  FROM unnest($5::text[], $6::integer[], $7::integer[], $8::bytea[], $9::text[])
    WITH ORDINALITY AS batch (key, first, last, body, terms, n)
  JOIN added USING (key) ORDER BY n`;

const HOLDING = `SELECT term, (SELECT count(*)::integer FROM belay.chunks WHERE shelf = $1 AND terms @> ARRAY[term]) AS chunks
  FROM unnest($2::text[]) AS term`;

// This is BM25 with SQLite FTS5's constants, so both stores rank alike. PostgreSQL's own ranking ignores rarity.
const RANK = `WITH shelf AS (
    SELECT sum(chunks)::float AS size, sum(terms)::float / nullif(sum(chunks), 0) AS mean FROM belay.documents WHERE shelf = $1
  ), weights AS MATERIALIZED (
    SELECT term, greatest(ln(greatest(size - chunks + 0.5, 0.5) / (chunks + 0.5)), 1e-6) AS weight FROM shelf, (${HOLDING}) AS holding
  ), matches AS (SELECT id, key, terms FROM belay.chunks WHERE shelf = $1 AND terms && $3::text[] ORDER BY id DESC LIMIT $4)
  SELECT id, key FROM matches, shelf ORDER BY (
    SELECT sum(weight * hits / (hits + 1.2 * (0.25 + 0.75 * cardinality(terms) / mean)))
    FROM weights, cardinality(array_positions(terms, term)) AS hits
  ) DESC, id DESC`;

/** All clones of a repository share one index. */
export function searchOn(server: Server, repository: string): Search {
  const named = (shelf: SearchCollection): string => `${repository}.${FORMAT}.${shelf}`;
  const index: Index = {
    async keys(shelf) {
      const rows = await server.query<{ key: string }>("SELECT key FROM belay.documents WHERE shelf = $1", [
        named(shelf),
      ]);
      return new Set(rows.map(({ key }) => key));
    },

    async add(shelf, documents) {
      if (documents.size === 0) return;
      const chunks = [...documents].flatMap(([key, own]) => own.map((chunk) => ({ ...chunk, key })));
      await server.query(ADD, [
        named(shelf),
        [...documents.keys()],
        [...documents.values()].map((own) => own.length),
        [...documents.values()].map((own) => own.reduce((sum, { terms }) => sum + terms.length, 0)),
        chunks.map(({ key }) => key),
        chunks.map(({ from }) => from),
        chunks.map(({ to }) => to),
        chunks.map(({ text }) => Buffer.from(text)),
        chunks.map(({ terms }) => terms.join(" ")),
      ]);
    },

    async remove(shelf, keys) {
      await server.query("DELETE FROM belay.documents WHERE shelf = $1 AND key = ANY ($2)", [named(shelf), keys]);
    },

    async frequencies(shelf, terms) {
      const size = "SELECT sum(chunks)::integer AS chunks FROM belay.documents WHERE shelf = $1";
      const [[all], holding] = await Promise.all([
        server.query<{ chunks: number | null }>(size, [named(shelf)]),
        server.query<{ term: string; chunks: number }>(HOLDING, [named(shelf), terms]),
      ]);
      return { chunks: all?.chunks ?? 0, holding: new Map(holding.map(({ term, chunks }) => [term, chunks])) };
    },

    async find(shelf, { anyOf, rankBy, accept, limit }) {
      if (anyOf.length === 0) return [];
      // The SQLite query repeats the terms of `anyOf` when `rankBy` is not empty, so this weights them the same way.
      const weighed = rankBy.length === 0 ? anyOf : [...anyOf, ...anyOf, ...rankBy];
      const values = [named(shelf), weighed, anyOf, Math.max(MAX_RANKED, limit)];
      const ranked = await server.query<{ id: string; key: string }>(RANK, values);
      const best = ranked.filter(({ key }) => accept(key)).slice(0, limit);
      const rows = await server.query<Omit<Chunk, "text"> & { key: string; body: Buffer }>(
        `SELECT key, first AS "from", last AS "to", body
         FROM unnest($1::bigint[]) WITH ORDINALITY AS best (id, n) JOIN belay.chunks USING (id) ORDER BY n`,
        [best.map(({ id }) => id)],
      );
      return rows.map(({ body, ...chunk }) => ({ ...chunk, text: body.toString() }));
    },
  };
  return { withIndex: (work) => work(index) };
}
