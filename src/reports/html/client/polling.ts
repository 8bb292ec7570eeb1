import { useEffect, useState } from 'preact/hooks';

const POLL_MS = 700;
const token = new URLSearchParams(location.search).get('token') ?? '';

export interface Polled<Content> {
  content?: Content;
  problem?: string;
}

/** The latest content of one of the server's routes. A hidden tab does not ask, so the server does not read. */
export function usePolled<Content extends { revision: string }>(route: string | undefined): Polled<Content> {
  const [state, setState] = useState<Polled<Content> & { route?: string }>({});
  useEffect(() => {
    const controller = new AbortController();
    const { signal } = controller;
    let content: Content | undefined;
    let problem: string | undefined;

    async function ask(): Promise<void> {
      const before = [content, problem];
      try {
        const response = await fetch(`${route}&token=${encodeURIComponent(token)}&known=${content?.revision ?? ''}`, {
          signal,
        });
        if (response.status === 200) content = (await response.json()) as Content;
        problem = response.ok ? undefined : await response.text();
      } catch {
        problem = 'hookwhy serve has stopped, so this page is no longer live.';
      }
      if (!signal.aborted && (content !== before[0] || problem !== before[1])) setState({ route, content, problem });
    }
    void (async () => {
      while (route && !signal.aborted) {
        if (!content || !document.hidden) await ask();
        await new Promise((resolve) => setTimeout(resolve, POLL_MS));
      }
    })();
    return () => controller.abort();
  }, [route]);
  return state.route === route ? state : {};
}
