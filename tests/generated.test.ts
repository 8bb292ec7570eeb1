import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { generatedFiles } from '../scripts/generated.mjs';

it.each(Object.entries(await generatedFiles()))('%s is current (npm run generate)', (file, text) => {
  expect(readFileSync(file, 'utf8')).toBe(text);
});
