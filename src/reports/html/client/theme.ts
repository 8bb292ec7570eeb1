import { useState } from 'preact/hooks';

const { dataset } = document.documentElement;

export function applyPreferredTheme(): void {
  dataset.theme = matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light';
}

/** Whether the page is dark, and how to switch. The choice lives on the page, and so outlasts any one report. */
export function useTheme(): [boolean, () => void] {
  const [theme, setTheme] = useState(dataset.theme);
  return [theme === 'dark', () => setTheme((dataset.theme = theme === 'dark' ? 'light' : 'dark'))];
}
