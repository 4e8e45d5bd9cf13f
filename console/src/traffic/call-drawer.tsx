import { Drawer, Loader, Stack } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import { applyEdits, format } from 'jsonc-parser';
import type { ReactNode } from 'react';
import type { CallView, Payloads } from '../api/contract.js';
import { get } from '../api/request.js';
import { bytes, latency, NONE, preciseTime } from '../format.js';
import { Client } from '../parts/client.js';
import { CodeBlock } from '../parts/code-block.js';
import { StateTag } from '../parts/tag.js';

/** Adds only white space: parsing would round 64-bit integers, and fail on a payload that was cut. */
const indented = (json: string): string =>
  applyEdits(json, format(json, undefined, { insertSpaces: true, tabSize: 2 }));

export function CallDrawer({ call, onClose }: { call?: CallView; onClose: () => void }): ReactNode {
  return (
    <Drawer
      opened={call !== undefined}
      onClose={onClose}
      size="lg"
      title={[call?.method, call?.name].filter(Boolean).join(' ')}
      transitionProps={{ exitDuration: 0 }}
    >
      {call && (
        <Stack>
          <Facts call={call} />
          {call.hasPayloads ? (
            <Captured seq={call.seq} />
          ) : (
            <p className="quiet">
              Its payloads were not kept. Turn on “Capture payloads” to keep those of later calls.
            </p>
          )}
        </Stack>
      )}
    </Drawer>
  );
}

function Facts({ call }: { call: CallView }): ReactNode {
  return (
    <dl className="facts">
      <dt>Outcome</dt>
      <dd>
        <StateTag state={call.outcome} /> {call.code}
      </dd>
      <dt>Time</dt>
      <dd>{preciseTime(call.at)}</dd>
      <dt>Duration</dt>
      <dd>{latency(call.durationMs)}</dd>
      <dt>Server</dt>
      <dd>{call.server}</dd>
      <dt>Client</dt>
      <dd>
        <Client name={call.client} />
      </dd>
      <dt>Principal</dt>
      <dd>{call.principal ?? NONE}</dd>
      <dt>Size</dt>
      <dd>
        {bytes(call.requestBytes)} sent, {bytes(call.responseBytes)} received
      </dd>
    </dl>
  );
}

function Captured({ seq }: { seq: number }): ReactNode {
  const { data, error } = useQuery({
    queryKey: ['payloads', seq],
    async queryFn(): Promise<Payloads> {
      const { request, response } = await get<Payloads>(`calls/${seq}`);
      return { request: indented(request), response: indented(response) };
    },
    refetchInterval: false,
  });
  if (error) return <p className="quiet">{error.message}.</p>;
  if (!data) return <Loader aria-label="Loading" size="sm" />;
  return (
    <>
      <CodeBlock label="Request" text={data.request} />
      {data.response && <CodeBlock label="Response" text={data.response} />}
    </>
  );
}
