#!lua flags=allow-oom,no-cluster
-- Frees a slice of a finished task's keys, once its counts are in the store. Its own hash
-- stays a while, so that the same id is never accepted between a look at SQL and at Redis.
-- In: {task}   Out: 1 when nothing is left.
--@include base
local SLICE, TOMBSTONE = 500, 10 * 60 * 1000
local ROUND_TOMBSTONE = 2000 -- a round is named after its second, and by nobody else
local id, key = args.task, 'spider:task:' .. args.task
local domains = 'spider:task-domains:' .. id

for _, domain in ipairs(call('HRANDFIELD', domains, SLICE)) do
  for _, priority in ipairs({ 'higher', 'lower' }) do
    local list = list_key(id, domain, priority)
    call('UNLINK', list, 'spider:chunks:' .. list)
    call('HDEL', 'spider:spilled', list)
  end
  call('HDEL', domains, domain)
end
local buckets = tonumber(call('HGET', key, 'buckets') or 0)
local kept = math.max(buckets - SLICE, 0)
for number = kept, buckets - 1 do call('UNLINK', 'spider:seen:' .. id .. '/' .. number) end
if buckets > 0 then call('HSET', key, 'buckets', kept) end
if kept > 0 or call('EXISTS', domains) == 1 then return 0 end

call('UNLINK', 'spider:items:' .. id, 'spider:scope:' .. id, 'spider:later:' .. id,
  'spider:cookies:' .. id)
if call('HEXISTS', key, 'has_spilled') == 1 then call('ZADD', 'spider:spent', now, 'task ' .. id) end
call('HDEL', key, 'options')
call('PEXPIRE', key, call('HEXISTS', key, 'schedule') == 1 and ROUND_TOMBSTONE or TOMBSTONE)
call('ZREM', 'spider:later', id)
call('ZREM', 'spider:tasks', id)
call('SREM', 'spider:seeding', id)
call('SREM', 'spider:finished', id)
return 1
