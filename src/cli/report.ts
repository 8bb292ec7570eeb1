import { extname } from 'node:path';
import { type Command, Option } from 'commander';
import { InputError, renderReport, report, type ReportFormat, type ReportOptions, type ReportView } from '../index.js';
import { checkView, VIEWS } from '../reports/views.js';
import { readsLogs, saveOutput, screenOptions, wholeNumber, withExamples, write, writeJson } from './shared.js';

const FORMAT_BY_ENDING: Record<string, ReportFormat> = {
  '.html': 'html',
  '.htm': 'html',
  '.svg': 'svg',
  '.md': 'markdown',
  '.txt': 'terminal',
};

export function addReport(program: Command): void {
  const command = readsLogs(
    program.command('report').description('draw a swimlane, the incident chains or the evidence ledger'),
  )
    .addOption(
      new Option(
        '--view <view>',
        'what to draw (default: swimlane, or chain in Markdown; HTML holds them all)',
      ).choices(VIEWS),
    )
    .option('-o, --output <file>', 'write a .html, .svg, .md or .txt file instead of drawing in the terminal')
    .option('--redact', 'also hide user names, home paths and prompts')
    .option('--limit <n>', 'how many strips a terminal or SVG swimlane has (default: 8)', wholeNumber)
    .addOption(new Option('--json', 'print the object that all the views are drawn from').conflicts('output'))
    .action(
      async (
        paths: string[],
        flags: ReportOptions & { view?: ReportView; output?: string; limit?: number; json?: boolean },
      ) => {
        const { output, view, limit } = flags;
        const format = output === undefined ? 'terminal' : FORMAT_BY_ENDING[extname(output).toLowerCase()];
        if (!format)
          throw new InputError(`cannot tell a format from the name ${output}. End it in .html, .svg, .md or .txt.`);
        checkView(format, view);
        const result = await report({ ...flags, paths });
        if (flags.json) return writeJson(result);
        const text = await renderReport(result, {
          format,
          view,
          limit,
          ...(output === undefined ? screenOptions() : {}),
        });
        if (output === undefined) await write(text);
        else saveOutput(output, text, result);
      },
    );
  withExamples(
    command,
    'report -o report.html --redact',
    'report --session last',
    'report --view chain -o bug.md',
    'report --view swimlane -o day.svg',
  );
}
