/** What one connection may add to the event stream in a second. Its stderr tail is kept regardless. */
const CHARACTERS_PER_SECOND = 64 * 1024;
const LINE_OVERHEAD = 64;

/** Keeps a server that floods its stderr from flooding the log. */
export class LogLimit {
  private windowEnd = 0;
  private room = 0;
  private skipped = 0;

  constructor(private readonly report: (notice: string) => void) {}

  admits(line: string): boolean {
    const now = performance.now();
    if (now >= this.windowEnd) {
      this.flush();
      this.windowEnd = now + 1000;
      this.room = CHARACTERS_PER_SECOND;
    }
    this.room -= line.length + LINE_OVERHEAD;
    if (this.room < 0) this.skipped++;
    return this.room >= 0;
  }

  /** Says how many lines were left out since the last notice. */
  flush(): void {
    if (this.skipped > 0)
      this.report(`${this.skipped} lines were left out: the server logs more than 64 KiB a second`);
    this.skipped = 0;
  }
}
