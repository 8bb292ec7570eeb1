import type { CheckResult, PredictionResult } from '../../model/schemas.js';
import { count } from '../../model/wording.js';
import { Clock } from '../clock.js';
import { describeWhereabouts } from '../phrases.js';
import { writeEvidence, writeFooting, writeWarnings } from './parts.js';
import { Screen, type ScreenOptions, type Tone } from './screen.js';

const TONES: Record<PredictionResult['result'], Tone> = {
  held: 'fired',
  refuted: 'failed',
  inconclusive: 'unknown',
  untested: 'not-fired',
};
const SHOWN_COUNTEREXAMPLES = 3;

const seconds = (ms: number): string => `${(ms / 1000).toFixed(3)} s`;

export function renderCheck(result: CheckResult, options: ScreenOptions): string {
  const screen = new Screen(options);
  writeWarnings(screen, result);
  writePredictions(screen, result);
  writeFooting(screen, result, new Clock(result));
  return screen.toString();
}

/** For after an analysis of the same evidence, which has given the warnings and the footing. */
export function renderPredictionResults(result: CheckResult, options: ScreenOptions): string {
  const screen = new Screen(options);
  writePredictions(screen, result);
  return screen.toString();
}

function writePredictions(screen: Screen, result: CheckResult): void {
  const clock = new Clock(result);
  for (const {
    claim,
    result: outcome,
    summary,
    cancelled,
    trials,
    delaysMs,
    counterexamples,
    refuting,
  } of result.predictions) {
    screen.paragraph(claim, `${screen.paint(outcome.toUpperCase(), TONES[outcome])}  `, 'bold');
    screen.paragraph(
      `${summary}${cancelled > 0 && trials > 0 ? ` ${count(cancelled, 'other was', 'others were')} cancelled.` : ''}`,
      '  ',
    );
    if (delaysMs) {
      const { min, median, max } = delaysMs;
      screen.paragraph(
        min === max
          ? `Measured delay: ${seconds(min)}.`
          : `Measured delays: ${seconds(min)} to ${seconds(max)}, median ${seconds(median)}.`,
        '  ',
      );
    }
    for (const example of counterexamples.slice(0, SHOWN_COUNTEREXAMPLES)) {
      screen.raw();
      screen.clipped(describeWhereabouts(example, clock), `  ${screen.paint('✗', 'failed')} `);
      screen.paragraph(example.summary, '    ');
      if (example.gate ?? example.explanation)
        screen.paragraph(
          [
            example.gate && `Closed gate: ${example.gate}${example.cause ? ` (${example.cause})` : ''}.`,
            example.explanation,
          ]
            .filter(Boolean)
            .join(' '),
          '    ',
        );
      writeEvidence(screen, example.evidence, '  ');
    }
    if (refuting > SHOWN_COUNTEREXAMPLES)
      screen.paragraph(
        `And ${refuting - SHOWN_COUNTEREXAMPLES} more; --json lists ${counterexamples.length}.`,
        '  ',
        'dim',
      );
    screen.raw();
  }
}
