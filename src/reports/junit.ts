import type { CheckResult, PredictionResult } from '../model/schemas.js';
import { describePlace } from './phrases.js';
import { escapeXml } from './plain-text.js';

/** A refuted prediction is a failure. One that could not be tested is an error: "skipped" would pass a build. */
export function renderJunit({ predictions }: CheckResult): string {
  const tally = (...results: string[]): number => predictions.filter(({ result }) => results.includes(result)).length;
  const counts = `tests="${predictions.length}" failures="${tally('refuted')}" errors="${tally('inconclusive', 'untested')}"`;
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites ${counts}>`,
    `  <testsuite name="hookwhy check" ${counts}>`,
    ...predictions.map(testCase),
    '  </testsuite>',
    '</testsuites>',
    '',
  ].join('\n');
}

function testCase({ claim, result, summary, counterexamples }: PredictionResult): string {
  const opening = `    <testcase classname="hookwhy" name="${escapeXml(claim)}"`;
  if (result === 'held') return `${opening}/>`;
  const tag = result === 'refuted' ? 'failure' : 'error';
  const lines = counterexamples.flatMap((each) => [
    `${each.at} ${each.summary} ${each.explanation ?? ''}`,
    ...each.evidence.map((place) => `  ${describePlace(place)}`),
  ]);
  return `${opening}>\n      <${tag} type="${result}" message="${escapeXml(summary)}">${lines.map(escapeXml).join('\n')}</${tag}>\n    </testcase>`;
}
