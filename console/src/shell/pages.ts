import { Activity, Cable, FlaskConical, Gauge, type LucideIcon, ScrollText, Users } from 'lucide-react';
import type { ComponentType } from 'react';
import { ConnectionsPage } from '../connections/page.js';
import { LogsPage } from '../logs/page.js';
import { OverviewPage } from '../overview/page.js';
import { SessionsPage } from '../sessions/page.js';
import { TrafficPage } from '../traffic/page.js';

export interface PageEntry {
  readonly path: string;
  readonly title: string;
  readonly icon: LucideIcon;
  /** "Try it" has none, since the shell keeps it mounted. */
  readonly Content?: ComponentType;
}

/** In the order of the menu. A page's number there is its key. */
export const PAGES: readonly PageEntry[] = [
  { path: '', title: 'Overview', icon: Gauge, Content: OverviewPage },
  { path: 'connections', title: 'Connections', icon: Cable, Content: ConnectionsPage },
  { path: 'sessions', title: 'Sessions', icon: Users, Content: SessionsPage },
  { path: 'traffic', title: 'Traffic', icon: Activity, Content: TrafficPage },
  { path: 'logs', title: 'Logs', icon: ScrollText, Content: LogsPage },
  { path: 'try', title: 'Try it', icon: FlaskConical },
];
