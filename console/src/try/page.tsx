import './no-eval.js';
import './try.css';
import { Button } from '@mantine/core';
import { FlaskConical, ServerOff } from 'lucide-react';
import { type ReactNode, useCallback, useState } from 'react';
import { resumableNames } from '../../../src/browser/index.js';
import { linkTo, useAddress } from '../address.js';
import { useStatus } from '../api/queries.js';
import { Empty } from '../parts/empty.js';
import { Heading } from '../parts/heading.js';
import type { Tone } from '../parts/tag.js';
import { Session } from './session.js';

/** Stays mounted behind the other pages, so that its sessions can be watched there. */
export default function TryPage({ isShown }: { isShown: boolean }): ReactNode {
  const [connected, setConnected] = useState(resumableNames);
  const [tones, setTones] = useState<ReadonlyMap<string, Tone>>(new Map());
  const report = useCallback(
    (name: string, tone: Tone) => setTones((old) => new Map(old).set(name, tone)),
    [],
  );
  const configured = useStatus().servers.flatMap(({ name, path }) => (path ? name : []));
  const names = [...new Set([...configured, ...connected])];
  const { server = connected[0] ?? names[0] } = useAddress().parameters;
  const isKnown = server !== undefined && names.includes(server);
  return (
    <>
      <Heading
        title="Try it"
        about="Use the servers from this tab. Its sessions end when you close or reload it."
      />
      <section className="panel fills">
        {isShown && names.length > 0 && (
          <nav className="servers" aria-label="Servers">
            {names.map((name) => (
              <a
                key={name}
                href={linkTo('try', { server: name })}
                aria-current={name === server}
                data-tone={connected.includes(name) ? tones.get(name) : undefined}
              >
                {name}
              </a>
            ))}
          </nav>
        )}
        {connected.map((name) => (
          <Session
            key={name}
            server={name}
            isShown={isShown && name === server}
            report={report}
            disconnect={() => setConnected(connected.filter((each) => each !== name))}
          />
        ))}
        {isShown && !isKnown && (
          <Empty
            icon={ServerOff}
            title={server === undefined ? 'No servers to try' : `There is no server named ${server}`}
          >
            The <a href={linkTo('')}>overview</a> shows what the config holds.
          </Empty>
        )}
        {isShown && isKnown && !connected.includes(server) && (
          <Empty
            icon={FlaskConical}
            title={`Not connected to ${server}`}
            action={<Button onClick={() => setConnected([...connected, server])}>Connect</Button>}
          >
            Open a session to run its tools and read its resources and prompts. You can hold several at once.
          </Empty>
        )}
      </section>
    </>
  );
}
