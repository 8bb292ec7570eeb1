export { analyze, type AnalyzeOptions } from './analysis/analyze.js';
export { type EventSink, timeline, type TimelineOptions } from './analysis/events.js';
export type { InputOptions, ScopeOptions } from './analysis/options.js';
export { why, type WhyOptions } from './analysis/why.js';
export { InputError } from './model/errors.js';
export { EVENT_FIELDS, type EventKind } from './model/events.js';
export { type Cause, CAUSES_BY_GATE, type Gate, type GateStatus, type Verdict } from './model/gates.js';
export type {
  AnalysisResult,
  ChainStep,
  Evidence,
  Footing,
  GateResult,
  HookIdentity,
  HookSummary,
  IncidentResult,
  OccasionResult,
  SourceReport,
  TimelineEvent,
  WhyResult,
} from './model/schemas.js';
