import type { Evidence } from '../model/schemas.js';
import { shorten } from '../model/wording.js';
import { statOf } from '../sources/files.js';
import { rereadLines } from '../sources/lines.js';
import { Source } from '../sources/source.js';

const MAX_EXCERPT_CHARS = 400;

/** Fills in the text of each cited line. No text is kept while reading, so the files are opened again. */
export async function addExcerpts(evidence: Evidence[], sources: Source[]): Promise<void> {
  const byFile = new Map<string, Evidence[]>();
  for (const each of evidence)
    if (each.line !== undefined) byFile.set(each.file, [...(byFile.get(each.file) ?? []), each]);
  for (const [file, cited] of byFile) {
    const source = sources.find((each) => each.file === file) ?? Source.fromFile(file, statOf(file)?.size ?? 0);
    if (source.isBinary) continue;
    const lines = await rereadLines(
      source,
      cited.map(({ line }) => line!),
      MAX_EXCERPT_CHARS * 5,
    );
    for (const each of cited) {
      const text = lines.get(each.line!);
      if (text !== undefined) each.excerpt = shorten(text.trim(), MAX_EXCERPT_CHARS);
    }
  }
}
