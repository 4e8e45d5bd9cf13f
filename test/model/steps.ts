// Each step takes the world and two random numbers, and does nothing if it finds nothing to act on.
import { vi } from 'vitest';
import { sendRequest } from '../../src/library/library-call.js';
import { PoolLease } from '../../src/library/pool-lease.js';

const SCOPES = [undefined, 'a', 'b'];
const pick = (items, n) => items[n % items.length];
const ignore = () => {};
const readers = (world) => world.liveClients.flatMap(({ openReaders }) => openReaders);
const running = (world) => world.liveLinks.flatMap((link) => [...link.running.values()]);

function libraryCall(world, scope, n, lease) {
  const controller = new AbortController();
  const call = world.newCall(`scope ${scope}`, n, {
    scope,
    releases: world.scopes.get(scope)?.releases,
    pinnedTo: lease?.connection.resource.upstream.link,
    cancel: () => controller.abort(),
    expectsOutcome: () => true,
  });
  const options = { signal: controller.signal, onProgress: (params) => world.progressed(call, params, 0) };
  const outcome = lease
    ? lease.request('tools/call', call.params, options)
    : sendRequest(world.routes.get(world.server, scope), 'tools/call', call.params, options);
  outcome.then(
    (result) => world.settled(call, result),
    (error) => world.settled(call, undefined, error),
  );
}

export function answer(call, asError) {
  if (!call) return;
  call.isAnswered = true;
  const error = { code: -32602, message: 'No' };
  call.link.answer(call.upstreamId, asError ? { error } : { result: { serial: call.serial } });
}

export const STEPS = {
  call(world, who, n) {
    const client = world.client(who);
    const call = world.newCall(client.name, n, { client });
    client.post('tools/call', call.params, call);
  },
  libraryCall: (world, who, n) => libraryCall(world, pick(SCOPES, who), n),
  leaseCall(world, who, n) {
    const held = pick(world.leases, who);
    if (held) libraryCall(world, held.scope, n, held.lease);
  },
  acquire(world, who) {
    const scope = pick(SCOPES, who);
    const taken = PoolLease.take(world.routes.get(world.server, scope), 'pin', {});
    taken.then((lease) => world.leases.push({ scope, lease }), ignore);
  },
  release: (world, who) => world.leases.splice(who % world.leases.length, 1)[0]?.lease.release(),
  releaseScope(world, who) {
    const name = pick(['a', 'b'], who);
    const scope = world.scopes.get(name);
    Object.assign(scope, { link: undefined, releases: scope.releases + 1 });
    world.routes.release(world.server, name);
    world.server.releaseScope(name);
  },
  answer: (world, who, n) => answer(pick(running(world), who), n % 4 === 0),
  cancel(world, who) {
    const open = world.calls.filter(({ outcomes, isCancelled }) => outcomes.length === 0 && !isCancelled);
    const call = pick(open, who);
    if (call) Object.assign(call, { isCancelled: true }).cancel();
  },
  subscribe(world, who, n) {
    const method = n % 3 ? 'resources/subscribe' : 'resources/unsubscribe';
    world.client(who).post(method, { uri: `test://${n % 2}` });
  },
  attach: (world, who) => world.client(who).listen(),
  drop: (world, who) => pick(readers(world), who)?.drop(),
  vanish(world, who) {
    for (const reader of world.client(who).openReaders) reader.drop();
  },
  resume(world, who, n) {
    const client = world.client(who);
    const dropped = client.readers.filter(({ wasDropped, lastEventId }) => wasDropped && lastEventId);
    if (dropped.length > 0) client.resume(dropped.at(-1 - (n % dropped.length)));
  },
  leave: (world, who) => world.client(who).leave(),
  stall: (world, who) => void Object.assign(pick(readers(world), who) ?? {}, { isStalled: true }),
  read: (world, who) => pick(readers(world), who)?.read(),
  flood(world, who, n) {
    const call = pick(running(world), who);
    for (let left = n % 20; call && left >= 0; left--) {
      const params = { progressToken: call.upstreamId, progress: ++call.progress.sent, serial: call.serial };
      call.link.say({ method: 'notifications/progress', params });
    }
  },
  /** A call logs or asks. So may one that was cancelled, since servers need not stop. */
  speak(world, who, n) {
    const call = pick(
      world.calls.filter(({ link, isAnswered }) => link?.isUp && !isAnswered),
      who,
    );
    const id = `${call?.serial}.${n}`;
    const message = pick([{ method: 'notifications/message' }, { id, method: 'elicitation/create' }], n);
    call?.link.say({ ...message, params: { level: 'info', serial: call.serial } });
  },
  askForRoots(world, who, n) {
    const call = pick(running(world), who);
    if (!call) return;
    const { link, serial, owner } = call;
    const { refusals } = link;
    link.say({ id: `roots.${n}`, method: 'roots/list', params: { serial } });
    if (link.refusals === refusals) link.rootsOf ??= owner;
  },
  crash(world, who) {
    const up = world.links.filter(({ isUp }) => isUp);
    pick(up, who)?.crash();
  },
  retire: (world, who) => pick([...world.server.pool.connections], who)?.retire('restart'),
  reload: (world) => world.reload(),
  tick: (_world, _who, n) => vi.advanceTimersByTimeAsync(pick([1, 5, 5, 10, 20], n)),
  wait: (_world, _who, n) => vi.advanceTimersByTimeAsync(pick([99, 100, 199, 200, 350, 700, 4000], n)),
};

const COMMON = {
  call: 6,
  libraryCall: 4,
  answer: 4,
  tick: 10,
  wait: 3,
  flood: 3,
  speak: 2,
  drop: 2,
  resume: 3,
};
export const WEIGHTED_STEPS = Object.keys(STEPS).flatMap((name) => Array(COMMON[name] ?? 1).fill(name));
