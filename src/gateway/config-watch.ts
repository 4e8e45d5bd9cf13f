import { unwatchFile, watchFile } from 'node:fs';

const POLL_MS = 500;

/**
 * Calls `changed` after any of the files has changed, and returns the function that stops. Looking at the path
 * also notices a file that an editor replaces, or a link that is pointed elsewhere.
 */
export function watchFiles(files: readonly string[], changed: () => void): () => void {
  const listener = (): void => changed();
  for (const file of files) watchFile(file, { interval: POLL_MS, persistent: false }, listener);
  return () => {
    for (const file of files) unwatchFile(file, listener);
  };
}
