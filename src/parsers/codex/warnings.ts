import { type Fact, factAt, type Place } from '../../model/evidence.js';

/** What a warning of the host says about loading hooks, if anything. All its streams word these alike. */
export function readWarning(text: string, place: Place): Fact[] {
  const [, path, problem] = /^failed to parse hooks config (.+?\.(?:json|toml)): (.*)/.exec(text) ?? [];
  if (path) return [factAt(place, 'file-refused', { path, problem })];
  const [, matcher, file] = /^invalid matcher "(.*)" in (.+?\.(?:json|toml)): /.exec(text) ?? [];
  if (file) return [factAt(place, 'matcher-refused', { path: file, matcher })];
  if (text.startsWith('`--dangerously-bypass-hook-trust` is enabled')) return [factAt(place, 'review-waived')];
  return text.startsWith('Untrusted project-local configuration is disabled') ? [factAt(place, 'project-skipped')] : [];
}
