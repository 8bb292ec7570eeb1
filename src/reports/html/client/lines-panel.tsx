import type { JSX } from 'preact';
import { useEffect } from 'preact/hooks';
import type { Evidence } from '../../../model/schemas.js';
import { plain } from '../../plain-text.js';

/** What the reader clicked on, and the log lines behind it. */
export interface Selection {
  title: string;
  detail?: string;
  lines: (Omit<Evidence, 'basis'> & Partial<Evidence>)[];
}

export function LinesPanel({ selection, onClose }: { selection?: Selection; onClose: () => void }): JSX.Element {
  useEffect(() => {
    const closeOnEscape = ({ key }: KeyboardEvent): void => void (key === 'Escape' && onClose());
    addEventListener('keydown', closeOnEscape);
    return () => removeEventListener('keydown', closeOnEscape);
  });
  const files = [...new Set(selection?.lines.map(({ file }) => file))];
  return (
    <aside aria-label="Log lines" aria-live="polite" hidden={!selection} tabIndex={0}>
      <button onClick={onClose}>Close (Esc)</button>
      <h3>{plain(selection?.title ?? '')}</h3>
      {selection?.detail && <p>{plain(selection.detail)}</p>}
      {files.map((file) => (
        <div key={file} class="excerpts">
          <p class="soft">{plain(file)}</p>
          {selection!.lines
            .filter((each) => each.file === file && each.line)
            .map(({ line, excerpt, basis }) => (
              <pre key={line}>
                <b>{line}</b>
                <span>
                  {plain(excerpt ?? '')}
                  {basis === 'inferred' && <i> (inferred from this line)</i>}
                </span>
              </pre>
            ))}
        </div>
      ))}
    </aside>
  );
}
