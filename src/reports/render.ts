import type { ReportResult } from '../model/schemas.js';
import { renderHtml } from './html/page.js';
import { renderChainsAsMarkdown, renderLedgerAsMarkdown } from './markdown.js';
import { renderSvg } from './swimlane/svg.js';
import { renderChains, renderLedger } from './terminal/report.js';
import { renderSwimlane } from './terminal/swimlane.js';
import { checkView, type ReportFormat, type ReportView } from './views.js';

export type { ReportFormat, ReportView };

export interface RenderOptions {
  format: ReportFormat;
  view?: ReportView;
  /** How many strips a terminal or SVG swimlane has. Default 8. */
  limit?: number;
  /** For the terminal: its columns (default 80), and whether to use colour. */
  width?: number;
  colour?: boolean;
}

export async function renderReport(
  report: ReportResult,
  { format, view: asked, limit = 8, width = 80, colour = false }: RenderOptions,
): Promise<string> {
  const view = checkView(format, asked);
  if (format === 'html') return renderHtml(report);
  if (format === 'svg') return renderSvg(report, limit);
  if (format === 'markdown') return view === 'chain' ? renderChainsAsMarkdown(report) : renderLedgerAsMarkdown(report);
  if (view === 'swimlane') return renderSwimlane(report, limit, { width, colour });
  return (view === 'chain' ? renderChains : renderLedger)(report, { width, colour });
}
