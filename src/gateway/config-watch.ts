import { unwatchFile, watchFile } from 'node:fs';

const POLL_MS = 500;

/** Watches paths, not files, so it also notices a file that an editor replaces or a link that is pointed elsewhere. */
export class ConfigWatch {
  private readonly files = new Set<string>();
  private readonly listener: () => void;

  constructor(changed: () => void) {
    this.listener = () => changed();
  }

  readonly add = (file: string): void => {
    if (this.files.has(file)) return;
    this.files.add(file);
    watchFile(file, { interval: POLL_MS, persistent: false }, this.listener);
  };

  stop(): void {
    for (const file of this.files) unwatchFile(file, this.listener);
    this.files.clear();
  }
}
