/** What is to be done to one client's file. Working it out writes nothing. */
export interface Change {
  readonly lines: readonly string[];
  /** Absent if there is nothing to do. */
  readonly apply?: () => void;
}

/** Puts off the reading of one file, so that its failure is its own. */
export interface Job {
  readonly title: string;
  plan(): Change;
}
