import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { allLanguages } from '../../src/sources/locale-data.js';
import { StampReader } from '../../src/sources/stamps.js';
import { Zone } from '../../src/sources/zone.js';

const REGIONAL = [
  'en-US',
  'en-GB',
  'en-CA',
  'en-AU',
  'en-IN',
  'en-ZA',
  'fr-CA',
  'zh-TW',
  'zh-HK',
  'es-MX',
  'es-CO',
  'es-PA',
  'pt-PT',
  'ar-EG',
  'ar-SA',
  'ar-MA',
  'fa-AF',
  'th-TH',
  'ur-IN',
  'de-CH',
  'nl-BE',
  'sv-FI',
];
const NUMERIC = {
  year: 'numeric',
  month: 'numeric',
  day: 'numeric',
  hour: 'numeric',
  minute: 'numeric',
  second: 'numeric',
  timeZone: 'UTC',
} as const;

describe('stamps', () => {
  it('are read in every locale that Node can format, given the date folder', () => {
    const formats = [...allLanguages(), ...REGIONAL].map(
      (locale) => [locale, new Intl.DateTimeFormat(locale, NUMERIC)] as const,
    );
    const seconds = fc.integer({ min: Date.UTC(2025, 0, 1) / 1000, max: Date.UTC(2031, 0, 1) / 1000 });
    fc.assert(
      fc.property(seconds, (second) => {
        const wall = second * 1000;
        const near = wall - (wall % 86_400_000);
        expect(
          formats
            .filter(([, format]) => new StampReader({ near }).read(format.format(wall)) !== wall)
            .map(([locale, format]) => `${locale} ${format.format(wall)}`),
        ).toEqual([]);
      }),
      { seed: 2, numRuns: 25 },
    );
  });

  it.each([['2026年9月8日 下午8:04:27'], ['2026. 9. 8. 오후 8:04:27'], ['9/8/2026, 8:04:27\u202fPM']])(
    '%s, from other builds, is read too',
    (stamp) => {
      expect(new StampReader().read(stamp)).toBe(Date.UTC(2026, 8, 8, 20, 4, 27));
    },
  );

  it('owns up to a guess between day and month', () => {
    const guessing = new StampReader();
    guessing.read('9/8/2026, 8:04:27 PM');
    expect(guessing.doubt).toMatchObject({ order: 'mdy' });
    expect(new StampReader({ order: 'dmy' }).read('9/8/2026, 0:00:00')).toBe(Date.UTC(2026, 7, 9));
  });
});

it('follows the clock through the hour that comes twice', () => {
  const zone = Zone.named('Europe/Berlin');
  const before = zone.toUtc(Date.UTC(2026, 9, 25, 2, 59), Date.UTC(2026, 9, 24, 23, 59));
  expect(zone.toUtc(Date.UTC(2026, 9, 25, 2, 0), before) - before).toBe(60_000);
});
