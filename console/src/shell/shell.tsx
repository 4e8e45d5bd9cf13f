import { Alert, Loader } from '@mantine/core';
import { useDocumentTitle } from '@mantine/hooks';
import { Compass, TriangleAlert } from 'lucide-react';
import { lazy, type ReactNode, Suspense, useState } from 'react';
import { linkTo, useAddress } from '../address.js';
import { useStatus } from '../api/queries.js';
import { Boundary } from '../parts/boundary.js';
import { Empty } from '../parts/empty.js';
import { Confirmation, Notices } from './feedback.js';
import { PAGES } from './pages.js';
import { Sidebar } from './sidebar.js';

const TryPage = lazy(() => import('../try/page.js'));

/** `outage` says why the latest poll failed. */
export function Shell({ outage }: { outage: string | undefined }): ReactNode {
  const { page } = useAddress();
  const { isDraining, configProblem } = useStatus();
  const current = PAGES.find(({ path }) => path === page);
  useDocumentTitle(`${current?.title ?? 'Not found'} · Moorage`);
  const warning = outage
    ? `${outage}. This is the last known state, and the console keeps trying.`
    : isDraining && 'The gateway is shutting down. It takes no new calls, and waits for the running ones.';
  return (
    <div className="shell">
      <button type="button" className="skip" onClick={() => document.querySelector('main')?.focus()}>
        Skip to the page
      </button>
      <Sidebar current={current} isLive={outage === undefined} />
      <main tabIndex={-1}>
        {warning && (
          <Alert color={outage ? 'red' : 'yellow'} icon={<TriangleAlert />} py="xs">
            {warning}
          </Alert>
        )}
        {configProblem && (
          <Alert
            color="yellow"
            icon={<TriangleAlert />}
            py="xs"
            title="The config file was not taken in, so the earlier one still holds"
          >
            <pre>{configProblem}</pre>
          </Alert>
        )}
        <Boundary key={page}>{current?.Content && <current.Content />}</Boundary>
        {!current && (
          <Empty icon={Compass} title="There is no such page">
            <a href={linkTo('')}>Go to the overview</a>
          </Empty>
        )}
        <TryIt isShown={page === 'try'} />
      </main>
      <Confirmation />
      <Notices />
    </div>
  );
}

/** Loads at its first showing, and stays mounted from then on. */
function TryIt({ isShown }: { isShown: boolean }): ReactNode {
  const [wasShown, setWasShown] = useState(isShown);
  if (isShown && !wasShown) setWasShown(true);
  return (
    <div className="try" hidden={!isShown}>
      <Boundary>
        <Suspense fallback={<Loader aria-label="Loading" size="sm" m="auto" />}>
          {wasShown && <TryPage isShown={isShown} />}
        </Suspense>
      </Boundary>
    </div>
  );
}
