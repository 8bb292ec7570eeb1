import type { Complaint, LossCause } from '../../model/mcp.js';

interface CauseRule {
  test(complaint: Complaint): boolean;
  /** A clause in the past tense, of which the client is the subject. */
  message: string;
  remedy: string;
}

/** The first that applies is taken. Gemini CLI gives a dialect fault and a bad argument the same type. */
export const CAUSE_RULES: Record<LossCause, CauseRule> = {
  'hook-denied': {
    test: ({ type, message }) =>
      type === 'hook' || /^Tool execution blocked:|^PreToolUse:\S+ hook error:/.test(message),
    message: 'let a hook deny the call',
    remedy: "If the hook should let this call pass, narrow its matcher or its script's test.",
  },
  'schema-dialect': {
    test: ({ message }) => message.startsWith('no schema with key or ref'),
    message: "could not load the JSON Schema dialect of the tool's arguments",
    remedy: 'Update the client, or have the server declare its tools in JSON Schema draft-07.',
  },
  'invalid-arguments': {
    test: ({ type, message }) => type === 'invalid_tool_params' || /^params(?:\/.*)? must /.test(message),
    message: "rejected the model's arguments against the tool's schema",
    remedy: "Make the tool's description and schema say what is required, so that the model gets it right.",
  },
  'permission-denied': {
    test: ({ type }) => type === 'user-rejected' || type === 'policy_violation',
    message: 'had no permission to use the tool',
    remedy: "Allow the tool in the client's permissions. A headless run cannot ask.",
  },
};

export function causeIn(complaint: Complaint | undefined): LossCause | undefined {
  return complaint && (Object.keys(CAUSE_RULES) as LossCause[]).find((cause) => CAUSE_RULES[cause].test(complaint));
}

/** Both clients hide a tool that may not be used, and then answer a call to it as if the server had no such tool. */
export function isWithheld(complaint: Complaint | undefined): boolean {
  return /^Tool "\S+" not found|^<tool_use_error>Error: No such tool available/.test(complaint?.message ?? '');
}
