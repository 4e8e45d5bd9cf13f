import { ClipboardCopy, OctagonX, Pause, Play, RotateCw, ServerOff } from 'lucide-react';
import type { ReactNode } from 'react';
import { linkTo } from '../address.js';
import { act, killServer, pauseServer, restartServer, resumeServer } from '../api/actions.js';
import type { ServerView } from '../api/contract.js';
import { useStatus } from '../api/queries.js';
import { bytes, count, NONE } from '../format.js';
import { Empty } from '../parts/empty.js';
import { IconButton } from '../parts/icon-button.js';
import { type Column, Table } from '../parts/listing.js';
import { StateTag } from '../parts/tag.js';
import { Age } from '../parts/time.js';
import type { Endpoint } from './client-config.js';

const COLUMNS: readonly Column[] = [
  { title: 'Server', width: 176 },
  { title: 'State', width: 112 },
  { title: 'Connections', width: 104, isNumber: true },
  { title: 'In flight', width: 90, isNumber: true },
  { title: 'Memory', width: 90, isNumber: true },
  { title: 'Last exit' },
  { title: 'Actions', width: 148, isUntitled: true },
];

interface Props {
  readonly showConfig: (endpoint: Endpoint) => void;
}

export function Servers({ showConfig }: Props): ReactNode {
  const { servers } = useStatus();
  return (
    <section className="panel">
      {servers.length === 0 ? (
        <Empty icon={ServerOff} title="No servers">
          Add one under <code>mcpServers</code> in the config file, then reload the config.
        </Empty>
      ) : (
        <Table label="Servers" columns={COLUMNS}>
          {servers.map((server) => (
            <Row key={server.name} server={server} showConfig={showConfig} />
          ))}
        </Table>
      )}
    </section>
  );
}

function Row({ server, showConfig }: Props & { server: ServerView }): ReactNode {
  const { name, state, mode, target, path, connections, maxConnections, calls, waiting } = server;
  const isUsable = state !== 'unavailable';
  return (
    <tr>
      <th scope="row">
        <a href={linkTo('connections', { server: name })}>{name}</a>
        <small title={target}>{isUsable ? `${mode} · ${target}` : 'not loaded'}</small>
      </th>
      <td>
        <StateTag state={state} />
      </td>
      <td className="number">
        {isUsable ? count(connections) : NONE}
        {isUsable && <span className="quiet"> / {count(maxConnections)}</span>}
      </td>
      <td className="number">
        {isUsable ? count(calls) : NONE}
        {waiting > 0 && (
          <small className="toned" data-tone="warn">
            {count(waiting)} waiting
          </small>
        )}
      </td>
      <td className="number">{bytes(server.memoryBytes)}</td>
      <td className="wraps">
        <LastExit server={server} />
      </td>
      <td className="actions">
        {path && (
          <IconButton
            icon={ClipboardCopy}
            label={`Client config for ${name}`}
            onClick={() => showConfig({ name, path })}
          />
        )}
        {isUsable && (
          <>
            <IconButton
              icon={state === 'paused' ? Play : Pause}
              label={`${state === 'paused' ? 'Resume' : 'Pause'} ${name}`}
              onClick={() => act(state === 'paused' ? resumeServer(name) : pauseServer(name))}
            />
            <IconButton icon={RotateCw} label={`Restart ${name}`} onClick={() => act(restartServer(name))} />
            <IconButton icon={OctagonX} label={`Kill ${name}`} onClick={() => act(killServer(name))} />
          </>
        )}
      </td>
    </tr>
  );
}

function LastExit({ server: { name, lastExit, problem } }: { server: ServerView }): ReactNode {
  const trouble = problem ?? lastExit?.error;
  if (!lastExit && !trouble) return <span className="quiet">{NONE}</span>;
  return (
    <>
      {lastExit && (
        <div>
          <a href={linkTo('logs', { server: name })}>
            <Age since={lastExit.at} /> ago
          </a>
          : {lastExit.why}
        </div>
      )}
      {trouble && (
        <div className="trouble" title={trouble}>
          {trouble}
        </div>
      )}
    </>
  );
}
