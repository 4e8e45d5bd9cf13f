import { useComputedColorScheme, useMantineColorScheme } from '@mantine/core';
import { useHotkeys } from '@mantine/hooks';
import { LogOut, Moon, Sun } from 'lucide-react';
import type { ReactNode } from 'react';
import { linkTo } from '../address.js';
import { useStatus } from '../api/queries.js';
import { setToken } from '../api/token.js';
import { span } from '../format.js';
import { IconButton } from '../parts/icon-button.js';
import { Tag } from '../parts/tag.js';
import { Brand } from './brand.js';
import { PAGES, type PageEntry } from './pages.js';

export function Sidebar({ current, isLive }: { current: PageEntry | undefined; isLive: boolean }): ReactNode {
  const { version, now, startedAt, needsToken, isCapturing } = useStatus();
  useHotkeys(PAGES.map(({ path }, index) => [`${index + 1}`, () => location.assign(linkTo(path))]));
  return (
    <aside className="sidebar">
      <Brand />
      <nav aria-label="Pages">
        {PAGES.map((page, index) => (
          <a
            key={page.path}
            href={linkTo(page.path)}
            aria-current={page === current ? 'page' : undefined}
            aria-keyshortcuts={`${index + 1}`}
          >
            <page.icon />
            {page.title}
            <kbd aria-hidden>{index + 1}</kbd>
          </a>
        ))}
      </nav>
      <footer>
        {isCapturing && (
          <a href={linkTo('traffic')}>
            <Tag tone="warn">capturing payloads</Tag>
          </a>
        )}
        <div className="row">
          <Tag tone={isLive ? 'good' : 'bad'}>{isLive ? 'live' : 'offline'}</Tag>
          <span className="grow" />
          <ThemeButton />
          {needsToken && <IconButton icon={LogOut} label="Sign out" onClick={signOut} />}
        </div>
        <small className="quiet">
          v{version} · up {span(now - startedAt)}
        </small>
      </footer>
    </aside>
  );
}

/** The reload also ends the sessions of "Try it". */
function signOut(): void {
  setToken(undefined);
  location.reload();
}

function ThemeButton(): ReactNode {
  // Without `keepTransitions` the kit injects a style tag.
  const { setColorScheme } = useMantineColorScheme({ keepTransitions: true });
  const other = useComputedColorScheme() === 'dark' ? 'light' : 'dark';
  return (
    <IconButton
      icon={other === 'dark' ? Moon : Sun}
      label={`Use the ${other} theme`}
      onClick={() => setColorScheme(other)}
    />
  );
}
