import type { Bucket } from '../../model/mcp.js';

const REFUSAL =
  /\b(?:i (?:cannot|can't|can not|could not|couldn't|am (?:unable|not able)|was (?:unable|not able)|(?:do not|don't) have|apologi[sz]e|am sorry)|i'm (?:unable|not able|sorry)|unable to|no access to|not have access|not available)\b/i;

export const soundsLikeRefusal = (message: string): boolean => REFUSAL.test(message.replaceAll('’', "'"));

/** The order matters: a passed check outranks a client's error, and that outranks all else. */
export function bucketOf(trial: { passed: boolean; calls: number; hasError: boolean; hasRefused: boolean }): Bucket {
  if (trial.passed) return trial.calls > 0 ? 'tool_use_success' : 'answered_without_tools';
  if (trial.hasError) return 'client_error';
  if (trial.calls > 0) return 'tool_use_failed';
  return trial.hasRefused ? 'declined' : 'failed_no_tool_use';
}
