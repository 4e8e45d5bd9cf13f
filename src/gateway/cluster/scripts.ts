// Every decision about ownership is one script, which the store runs atomically. Under a cluster's prefix it holds:
//
//   replicas      a hash of each replica's card, by its id
//   lease:ID      the replica's status; it expires unless it is renewed
//   complete:ID   present if the replica's records are known to tell all that its clients were told
//   record:HASH   the owner, generation and memo of one session or scope
//
// Each script gets the roster as its key, and the prefix and the caller's id as its first arguments.

const PREAMBLE = `
local roster, prefix, me = KEYS[1], ARGV[1], ARGV[2]
local function lease(id) return prefix .. 'lease:' .. id end
local function complete(id) return prefix .. 'complete:' .. id end
`;

/** Renews the lease. Gives 1 if the store still knew the caller, then the card, status and time left of each other replica. */
export const BEAT = `${PREAMBLE}
local card, leaseTime, isCurrent, isLeaving, keep = ARGV[3], ARGV[4], ARGV[5] == '1', ARGV[6] == '1', ARGV[7]
local wasKnown = redis.call('HSET', roster, me, card) == 0
isCurrent = isCurrent and wasKnown
redis.call('SET', lease(me), isLeaving and 'leaving' or isCurrent and 'current' or 'behind', 'PX', leaseTime)
if isLeaving and isCurrent then redis.call('SET', complete(me), 1, 'PX', keep) else redis.call('DEL', complete(me)) end
local reply, cards = { wasKnown and 1 or 0 }, redis.call('HGETALL', roster)
for i = 1, #cards, 2 do
  local id = cards[i]
  if id ~= me then
    reply[#reply + 1] = { cards[i + 1], redis.call('GET', lease(id)) or 'none', redis.call('PTTL', lease(id)) }
  end
end
return reply`;

/**
 * Reports a replica that did not answer. Without a lease it is struck off. One that is proven dead under a
 * `current` lease has complete records: it holds back each answer until its record is stored or that lease is over.
 */
export const REPORT = `${PREAMBLE}
local id, isDead, keep = ARGV[3], ARGV[4] == '1', ARGV[5]
local status = redis.call('GET', lease(id))
if not status then
  redis.call('HDEL', roster, id)
  return 1
end
if isDead and status == 'current' then redis.call('SET', complete(id), 1, 'PX', keep) end
return 0`;

export const RESIGN = `${PREAMBLE}
redis.call('HDEL', roster, me)
redis.call('DEL', lease(me))`;

/** Says who owns a record, and gives it to the caller if its owner is leaving or struck off. */
export const CLAIM = `${PREAMBLE}
local record, firstMemo, keep = prefix .. ARGV[3], ARGV[4], ARGV[5]
if redis.call('HEXISTS', roster, me) == 0 then return { 'unsure' } end
local owner, generation, memo, doubt = unpack(redis.call('HMGET', record, 'owner', 'generation', 'memo', 'doubt'))
if not owner then
  if firstMemo == '' then return { 'missing' } end
  redis.call('HSET', record, 'owner', me, 'generation', 0, 'memo', firstMemo)
  redis.call('PEXPIRE', record, keep)
  return { 'taken', me, 0, firstMemo, 0 }
end
if owner ~= me and redis.call('HEXISTS', roster, owner) == 1
  and (memo == '' or redis.call('GET', lease(owner)) ~= 'leaving') then return { 'owned', owner } end
if memo == '' then return { 'ended' } end
-- The doubt stays in the record until the new owner has written a memo that allows for it.
doubt = (doubt == '1' or (owner ~= me and redis.call('EXISTS', complete(owner)) == 0)) and 1 or 0
generation = generation + 1
redis.call('HSET', record, 'owner', me, 'generation', generation, 'doubt', doubt)
redis.call('PEXPIRE', record, keep)
return { 'taken', owner, generation, memo, doubt }`;

/** Writes, buries or removes a record. Gives 0, and does nothing, if another replica has taken it over. */
export const WRITE = `${PREAMBLE}
local record, generation, memo, action, keep = prefix .. ARGV[3], tonumber(ARGV[4]), ARGV[5], ARGV[6], ARGV[7]
local owner, stored = unpack(redis.call('HMGET', record, 'owner', 'generation'))
if owner and owner ~= me and tonumber(stored) >= generation then return 0 end
if action == 'remove' then
  redis.call('DEL', record)
else
  redis.call('HSET', record, 'owner', action == 'bury' and '' or me, 'generation', generation, 'memo', memo, 'doubt', 0)
  redis.call('PEXPIRE', record, keep)
end
return 1`;
