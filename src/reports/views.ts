import { InputError } from '../model/errors.js';

export const VIEWS = ['swimlane', 'chain', 'ledger'] as const;
export type ReportView = (typeof VIEWS)[number];
export type ReportFormat = 'terminal' | 'html' | 'svg' | 'markdown';

/** The views that each format can hold. The first is its default. */
const VIEWS_BY_FORMAT: Record<ReportFormat, readonly ReportView[]> = {
  terminal: VIEWS,
  html: VIEWS,
  svg: ['swimlane'],
  markdown: ['chain', 'ledger'],
};

export function checkView(format: ReportFormat, view: ReportView | undefined): ReportView {
  const views = VIEWS_BY_FORMAT[format];
  if (view === undefined || views.includes(view)) return view ?? views[0]!;
  throw new InputError(
    `the ${view} view cannot be drawn as ${format}. Use ${view === 'swimlane' ? '.svg' : '.md'}, .html or the terminal.`,
  );
}
