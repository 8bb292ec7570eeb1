import { z } from 'zod';
import { evidenceSchema, place } from './evidence-schemas.js';
import { BUCKETS, LOSS_CAUSES } from './mcp.js';

const evidence = z.array(evidenceSchema);
const party = z.object({ name: z.string(), version: z.string().nullable() }).nullable();
const cause = z.enum(LOSS_CAUSES).nullable();
/** o200k_base tokens. `meta` is the part of the other two that `_meta` takes. Null where the log kept no text. */
const tokens = z.object({
  arguments: z.number().nullable(),
  result: z.number().nullable(),
  meta: z.number().nullable(),
});

export const gapSchema = z.object({
  schemaVersion: z.literal(1),
  /** How many calls never reached the server; null if the files cannot tell, and then `lost` says nothing. */
  gap: z.number().nullable(),
  lost: z.record(z.string(), z.number()),
  /** The commonest known cause among `losses`. */
  cause,
  summary: z.string(),
  remedy: z.string().nullable(),
  losses: z.array(z.object({ tool: z.string(), cause, summary: z.string(), hook: z.string().nullable(), evidence })),
  evidence,
  client: party,
  server: party,
  protocolVersion: z.string().nullable(),
  tools: z.array(z.object({ name: z.string(), dialect: z.string().nullable() })),
  calls: z.array(
    z.object({
      tool: z.string(),
      at: z.string(),
      outcome: z.enum(['ok', 'error', 'unanswered']),
      tokens,
      source: place,
    }),
  ),
  tokens,
  warnings: z.array(z.string()),
});

export const trialsSchema = z.object({
  schemaVersion: z.literal(1),
  trials: z.array(
    z.object({
      suite: z.string(),
      client: z.string(),
      server: z.string(),
      task: z.string(),
      trial: z.number(),
      /** Null if neither the trial's files nor its row can tell. */
      bucket: z.enum(BUCKETS).nullable(),
      clientReportedError: z.boolean(),
      calls: z.number().nullable(),
      gap: z.number().nullable(),
      cause,
      /** Arguments and results together. */
      tokens: z.number().nullable(),
      clientVersion: z.string().nullable(),
      serverVersion: z.string().nullable(),
      /** `manifest`: its files are gone, so the figures are those of its row. */
      basis: z.enum(['files', 'manifest']),
      source: place,
    }),
  ),
  cells: z.array(
    z.object({
      suite: z.string(),
      client: z.string(),
      server: z.string(),
      trials: z.number(),
      buckets: z.record(z.enum(BUCKETS), z.number()),
      /** Over the trials that called a tool and whose tokens are known. */
      medianTokens: z.number().nullable(),
      /** More than one of either is drift. */
      clientVersions: z.array(z.string()),
      serverVersions: z.array(z.string()),
      hasDrift: z.boolean(),
    }),
  ),
  warnings: z.array(z.string()),
});

export type GapResult = z.infer<typeof gapSchema>;
export type TrialsResult = z.infer<typeof trialsSchema>;
export type Trial = TrialsResult['trials'][number];
