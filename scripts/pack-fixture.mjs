// Packs a recorded case (a folder with home/ and truth.json) as a test fixture.
//   node scripts/pack-fixture.mjs GROUP CASE_FOLDER...
import { mkdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { create } from 'tar';

const [group, ...cases] = process.argv.slice(2);
mkdirSync(join('tests/fixtures', group), { recursive: true });
for (const folder of cases) {
  const file = join('tests/fixtures', group, `${basename(folder)}.tar.gz`);
  create({ file, cwd: folder, gzip: { level: 9 }, portable: true, noMtime: true, sync: true }, ['.']);
}
