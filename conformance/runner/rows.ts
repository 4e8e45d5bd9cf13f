import type { Eras } from '../fixture/server.js';

export type Era = 'legacy' | 'modern';

/** The suite is the client, and the fixture the server. */
export interface ServerRow {
  readonly name: string;
  readonly role: 'server';
  readonly era: Era;
  readonly fixture: { readonly transport: 'stdio' | 'http'; readonly eras: Eras };
  /** The fixture's `mode` behind the gateway, or `direct` for no gateway. */
  readonly via: 'isolated' | 'shared' | 'direct';
}

/** The library is the client, and the suite the server. */
export interface ClientRow {
  readonly name: string;
  readonly role: 'client';
  readonly era: Era;
}

export type Row = ServerRow | ClientRow;

function serverRow(
  name: string,
  era: Era,
  fixture: ServerRow['fixture'],
  via: ServerRow['via'] = 'isolated',
): ServerRow {
  return { name, role: 'server', era, fixture, via };
}

const ERAS: readonly Era[] = ['legacy', 'modern'];

export const DEFAULT_ROWS: readonly Row[] = [
  ...ERAS.map((era) => serverRow(`${era}-stdio`, era, { transport: 'stdio', eras: 'dual' })),
  ...ERAS.map((era) => serverRow(`${era}-http`, era, { transport: 'http', eras: 'dual' })),
  serverRow('legacy-to-modern', 'legacy', { transport: 'stdio', eras: 'modern' }),
  serverRow('modern-to-legacy', 'modern', { transport: 'stdio', eras: 'legacy' }, 'shared'),
  ...ERAS.map((era): ClientRow => ({ name: `${era}-library`, role: 'client', era })),
];

/** The direct rows score the fixture alone, which tells its faults from Moorage's. */
export const ALL_ROWS: readonly Row[] = [
  ...DEFAULT_ROWS,
  ...ERAS.map((era) => serverRow(`${era}-direct`, era, { transport: 'http', eras: 'dual' }, 'direct')),
];

export function describe(row: Row): string {
  if (row.role === 'client') return `the library as a ${row.era} client`;
  const { eras, transport } = row.fixture;
  const server = `${eras === 'dual' ? 'dual-era' : `${eras}-only`} server over ${transport === 'http' ? 'HTTP' : transport}`;
  return `${row.era} client, ${server}${{ isolated: '', shared: ', shared', direct: ', no gateway' }[row.via]}`;
}
