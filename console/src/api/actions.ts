import { messageOf } from '../format.js';
import { Store } from '../store.js';
import { queries } from './queries.js';
import { send } from './request.js';

export interface Action {
  readonly method: 'POST' | 'PUT' | 'DELETE';
  readonly path: string;
  /** What the user is told once it is done. */
  readonly done: string;
  /** For an action that cannot be undone. */
  readonly confirmation?: { readonly title: string; readonly effect: string; readonly button: string };
}

export interface Notice {
  readonly text: string;
  readonly isError: boolean;
}

export const notice = new Store<Notice | undefined>(undefined);
export const unconfirmed = new Store<Action | undefined>(undefined);

export async function perform({ method, path, done }: Action): Promise<void> {
  try {
    await send(method, path);
    notice.set({ text: done, isError: false });
  } catch (error) {
    notice.set({ text: messageOf(error), isError: true });
  }
  await queries.invalidateQueries();
}

/** Performs the action, after asking if it needs that. */
export function act(action: Action): void {
  if (action.confirmation) unconfirmed.set(action);
  else void perform(action);
}

const serverPath = (name: string, verb: string): string => `servers/${encodeURIComponent(name)}/${verb}`;

export const restartServer = (name: string): Action => ({
  method: 'POST',
  path: serverPath(name, 'restart'),
  done: `Restarting ${name}`,
  confirmation: {
    title: `Restart ${name}?`,
    effect:
      'Running calls finish first, and new calls get fresh connections. Clients that had private state on the server lose it.',
    button: 'Restart',
  },
});

export const pauseServer = (name: string): Action => ({
  method: 'POST',
  path: serverPath(name, 'pause'),
  done: `Paused ${name}. New calls wait until you resume it.`,
});

export const resumeServer = (name: string): Action => ({
  method: 'POST',
  path: serverPath(name, 'resume'),
  done: `Resumed ${name}`,
});

export const killServer = (name: string): Action => ({
  method: 'POST',
  path: serverPath(name, 'kill'),
  done: `Killed every connection of ${name}`,
  confirmation: {
    title: `Kill every connection of ${name}?`,
    effect:
      'They close at once. Their running calls fail, and their private state is lost. The next call starts the server again.',
    button: 'Kill',
  },
});

export const killConnection = (id: number): Action => ({
  method: 'DELETE',
  path: `connections/${id}`,
  done: `Killed connection ${id}`,
  confirmation: {
    title: `Kill connection ${id}?`,
    effect: 'It closes at once. Its running calls fail, and its private state is lost.',
    button: 'Kill',
  },
});

export const endSession = (label: string): Action => ({
  method: 'DELETE',
  path: `sessions/${encodeURIComponent(label)}`,
  done: `Ended session ${label}`,
  confirmation: {
    title: `End session ${label}?`,
    effect: 'Its running calls are cancelled and its leases are released. The client has to connect again.',
    button: 'End',
  },
});

export const setCapture = (isOn: boolean): Action => ({
  method: isOn ? 'PUT' : 'DELETE',
  path: 'capture',
  done: isOn ? 'Capturing the payloads of new calls' : 'Capture is off, and its payloads are dropped',
});

export const reloadConfig: Action = { method: 'POST', path: 'reload', done: 'Reloaded the config' };
