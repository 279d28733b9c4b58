#!lua flags=allow-oom,no-cluster
-- A live worker renews its leases, and says what it waits for, if anything.
-- With `keep`, its other leases up to call `call` go back: it never saw them, because a reply
-- was lost, or it has acknowledged them just before a crash of Redis.
-- In: {worker, keep?: {token: true}, call?, waiting?, stopped?}
--@include release
if not call('ZSCORE', ServerKey.WORKERS, args.worker) then return end
call('ZADD', ServerKey.WORKERS, now, args.worker)

local function unwanted(token)
  if not args.keep[token] then return tonumber(token:match('/(%d+)/')) <= args.call end
  -- Cancelling must free a full Redis, though the task's links are what the worker waits with.
  local full = args.waiting ~= '' and not args.stopped
  local lease = full and read_lease(token)
  return lease and get_task(lease.task).state == 'cancelled'
end

for _, token in ipairs(call('SMEMBERS', DomainKey.HELD .. args.worker)) do
  if args.keep and unwanted(token) then
    revoke(token)
  else
    call('ZADD', DomainKey.LEASES, 'XX', now + Constant.LEASE_LIFETIME_MS, token)
  end
end
if args.keep then
  local key = ServerKey.WORKER .. args.worker
  call('HDEL', key, 'waiting', 'stopped')
  if args.waiting ~= '' then call('HSET', key, 'waiting', args.waiting) end
  if args.stopped then call('HSET', key, 'stopped', 1) end
end
save_releases()
