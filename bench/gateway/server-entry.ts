/** A stdio server's config entry. Peers take only the command and its arguments. */
export interface ServerEntry {
  readonly command: string;
  readonly args: readonly string[];
  readonly warm?: number;
  readonly excludeTools?: readonly string[];
  /** Runs it under this many names. */
  readonly copies?: number;
}

export const serverNames = ({ copies = 1 }: Pick<ServerEntry, 'copies'>): string[] =>
  Array.from({ length: copies }, (_, index) => `echo${index || ''}`);
