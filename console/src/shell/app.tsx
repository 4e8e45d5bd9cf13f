import { Loader } from '@mantine/core';
import { Unplug } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Status } from '../api/contract.js';
import { StatusContext, usePolled } from '../api/queries.js';
import { needsSignIn } from '../api/request.js';
import { token } from '../api/token.js';
import { Empty } from '../parts/empty.js';
import { useStore } from '../store.js';
import { Shell } from './shell.js';
import { SignIn } from './sign-in.js';

/** Shows the console once the gateway has answered, and the reason while it has not. */
export function App(): ReactNode {
  const hasToken = useStore(token) !== undefined;
  const status = usePolled<Status>('status');
  if (needsSignIn(status.error)) return <SignIn refusal={hasToken ? status.error : undefined} />;
  if (status.data) {
    return (
      <StatusContext value={status.data}>
        <Shell outage={status.error?.message} />
      </StatusContext>
    );
  }
  return (
    <main className="alone">
      {status.error ? (
        <Empty icon={Unplug} title={status.error.message}>
          Check that <code>moorage serve</code> is running. This page keeps trying.
        </Empty>
      ) : (
        <Loader aria-label="Loading" size="sm" />
      )}
    </main>
  );
}
