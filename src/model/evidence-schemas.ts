import { z } from 'zod';

export const place = z.object({ file: z.string(), line: z.number().int().positive().optional() });

export const evidenceSchema = place.extend({
  /** `observed`: the line states the fact. `inferred`: the fact was worked out from it. */
  basis: z.enum(['observed', 'inferred']),
  excerpt: z.string().optional(),
});
