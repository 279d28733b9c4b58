#!lua flags=allow-oom,no-cluster
-- Frees a slice of a finished task's keys, once its counts are in the store. Its own hash
-- stays a while, so that the same id is never accepted between a look at SQL and at Redis.
-- In: {task}   Out: 1 when nothing is left.
--@include base
--@include lists
local SLICE, TOMBSTONE = 500, 10 * 60 * 1000
local ROUND_TOMBSTONE = 2000 -- a round is named after its second, and by nobody else
local id, key = args.task, TaskKey.TASK .. args.task
local domains = DomainKey.TASK_DOMAINS .. id

-- What it has left out is in the store now, and must not be gathered again from the remains.
if call('EXISTS', key) == 1 then call('HSET', key, 'freeing', 1) end
call('UNLINK', DomainKey.LEFT_OUT .. id)
for _, domain in ipairs(call('HRANDFIELD', domains, SLICE)) do
  for _, priority in ipairs({ HIGH, LOW }) do
    local list = list_key(id, domain, priority)
    call('UNLINK', list, DomainKey.CHUNKS .. list)
    call('HDEL', DomainKey.SPILLED, list)
  end
  call('HDEL', domains, domain)
end
local buckets = tonumber(call('HGET', key, 'buckets') or 0)
local kept = math.max(buckets - SLICE, 0)
for number = kept, buckets - 1 do call('UNLINK', DomainKey.SEEN .. id .. '/' .. number) end
if buckets > 0 then call('HSET', key, 'buckets', kept) end
if kept > 0 or call('EXISTS', domains) == 1 then return 0 end

call('UNLINK', TaskKey.SEEDS .. id, TaskKey.SCOPE .. id, DomainKey.RETRIES .. id,
  DomainKey.RETRY_DOMAINS .. id, TaskKey.LESSONS .. id, DomainKey.COOKIES .. id)
if call('HEXISTS', key, 'has_spilled') == 1 then
  call('ZADD', DomainKey.SPENT, now, 'task ' .. id)
end
call('HDEL', key, 'options')
call('PEXPIRE', key, call('HEXISTS', key, 'schedule') == 1 and ROUND_TOMBSTONE or TOMBSTONE)
call('ZREM', DomainKey.RETRY_TASKS, id)
call('ZREM', TaskKey.TASKS, id)
call('SREM', TaskKey.SEEDING, id)
call('SREM', TaskKey.FINISHED, id)
return 1
