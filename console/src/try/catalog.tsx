import { Button, Loader, TextInput } from '@mantine/core';
import type { Client } from '@modelcontextprotocol/client';
import { useQuery } from '@tanstack/react-query';
import { CircleX, PackageOpen, Search } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { linkTo, useAddress } from '../address.js';
import { count } from '../format.js';
import { Empty } from '../parts/empty.js';
import { type Kind, listOffers } from './offers.js';
import { Runner } from './runner.js';
import type { Runs } from './use-runs.js';

const MAX_LISTED = 200;

interface Props {
  readonly server: string;
  readonly sessionId: string | undefined;
  readonly client: Client;
  readonly kind: Kind;
  readonly runs: Runs;
}

/** A server's tools, resources or prompts, beside the chosen one. */
export function Catalog({ server, sessionId, client, kind, runs }: Props): ReactNode {
  const { item } = useAddress().parameters;
  const [text, setText] = useState('');
  const {
    data: offers,
    error,
    refetch,
  } = useQuery({
    queryKey: ['offers', server, kind, sessionId],
    queryFn: () => listOffers(client, kind),
    refetchInterval: false,
    staleTime: Number.POSITIVE_INFINITY,
  });
  if (error) {
    return (
      <Empty
        icon={CircleX}
        title={`The ${kind} cannot be listed`}
        action={<Button onClick={() => refetch()}>Try again</Button>}
      >
        <span className="verbatim">{error.message}</span>
      </Empty>
    );
  }
  if (!offers) return <Loader aria-label="Loading" size="sm" m="auto" />;
  const chosen = offers.find(({ id }) => id === item) ?? offers[0];
  if (!chosen) {
    return (
      <Empty icon={PackageOpen} title={`No ${kind}`}>
        This server offers none.
      </Empty>
    );
  }

  const keyOf = (id: string): string => `${kind} ${id}`;
  const matches = offers.filter(({ id, title = '' }) =>
    `${id} ${title}`.toLowerCase().includes(text.toLowerCase()),
  );
  return (
    <div className="catalog">
      <div className="offers">
        <TextInput
          type="search"
          size="xs"
          aria-label={`Search the ${kind}`}
          placeholder={`Search the ${kind}`}
          leftSection={<Search />}
          value={text}
          onChange={({ target }) => setText(target.value)}
        />
        <nav aria-label={kind}>
          {matches.slice(0, MAX_LISTED).map(({ id, title }) => (
            <a
              key={id}
              href={linkTo('try', { server, view: kind, item: id })}
              aria-current={id === chosen.id}
              title={id}
            >
              <span className="grow">{kind === 'resources' ? title : id}</span>
              {runs.latest.get(keyOf(id))?.state === 'busy' && <Loader size={12} />}
            </a>
          ))}
          {matches.length === 0 && <p className="quiet">Nothing matches.</p>}
          {matches.length > MAX_LISTED && (
            <p className="quiet">Search to see the other {count(matches.length - MAX_LISTED)}.</p>
          )}
        </nav>
      </div>
      <Runner
        key={chosen.id}
        offer={chosen}
        run={runs.latest.get(keyOf(chosen.id))}
        draft={runs.drafts.get(keyOf(chosen.id))}
        onDraft={(values) => runs.drafts.set(keyOf(chosen.id), values)}
        onSend={(values) => runs.start(keyOf(chosen.id), client, chosen, values)}
      />
    </div>
  );
}
