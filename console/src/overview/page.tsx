import './overview.css';
import { Button } from '@mantine/core';
import { ClipboardCopy, RefreshCw } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { linkTo } from '../address.js';
import { act, reloadConfig } from '../api/actions.js';
import type { ServerView } from '../api/contract.js';
import { useStatus } from '../api/queries.js';
import { bytes, count, plural } from '../format.js';
import { Heading } from '../parts/heading.js';
import { Charts } from './charts.js';
import { ClientConfig, type Endpoint } from './client-config.js';
import { Servers } from './servers.js';

const EVERY_SERVER: Endpoint = { name: undefined, path: '/mcp' };

export function OverviewPage(): ReactNode {
  const [endpoint, setEndpoint] = useState<Endpoint>();
  return (
    <>
      <Heading title="Overview" about="What is running now, and how it is doing.">
        <Button variant="default" leftSection={<RefreshCw />} onClick={() => act(reloadConfig)}>
          Reload config
        </Button>
        <Button leftSection={<ClipboardCopy />} onClick={() => setEndpoint(EVERY_SERVER)}>
          Client config
        </Button>
      </Heading>
      <Totals />
      <Charts />
      <Servers showConfig={setEndpoint} />
      <ClientConfig endpoint={endpoint} onClose={() => setEndpoint(undefined)} />
    </>
  );
}

function Totals(): ReactNode {
  const { servers, sessions, memoryBytes } = useStatus();
  const sum = (figure: (server: ServerView) => number | undefined): number =>
    servers.reduce((total, server) => total + (figure(server) ?? 0), 0);
  const running = servers.filter(({ connections }) => connections > 0).length;
  const serverBytes = sum((server) => server.memoryBytes);
  return (
    <section className="totals" aria-label="Totals">
      <Total
        title="Connections"
        href={linkTo('connections')}
        value={count(sum((server) => server.connections))}
        note={`to ${running} of ${plural(servers.length, 'server')}`}
      />
      <Total
        title="Sessions"
        href={linkTo('sessions')}
        value={count(sessions.live)}
        note={`${count(sessions.dormant)} dormant`}
      />
      <Total
        title="Calls in flight"
        href={linkTo('connections', { q: 'busy' })}
        value={count(sum((server) => server.calls))}
        note={`${count(sum((server) => server.waiting))} waiting`}
      />
      <Total
        title="Memory"
        href={linkTo('connections')}
        value={bytes(serverBytes + memoryBytes)}
        note={`gateway ${bytes(memoryBytes)}`}
      />
    </section>
  );
}

function Total({ title, href, value, note }: Record<'title' | 'href' | 'value' | 'note', string>): ReactNode {
  return (
    <a className="panel total" href={href}>
      <span className="caption">{title}</span>
      <strong>{value}</strong>
      <span className="quiet">{note}</span>
    </a>
  );
}
