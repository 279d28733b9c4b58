#!lua flags=allow-oom,no-cluster
-- Gives a drained task more entries as its seeds, or lets it end with more counts.
-- Does nothing unless the task still waits after this drain.
-- In: {id, drain, entries? | counts?}
--@include gather
--@include lifecycle
local id, key = args.id, TaskKey.TASK .. args.id
if call('EXISTS', key) == 0 then return call('HDEL', TaskKey.DRAINED, id) end
if tonumber(call('HGET', key, 'drains')) ~= args.drain then return end
if call('HDEL', TaskKey.DRAINED, id) == 0 then return end

if args.counts then
  for name, count in pairs(args.counts) do call('HSET', key, name, count) end
  call('HSET', key, 'may_end', 1)
elseif #args.entries > 0 then
  send('RPUSH', TaskKey.SEEDS .. id, args.entries)
  call('HINCRBY', key, 'pending', #args.entries)
  call('HSET', key, 'seeding', 1)
  call('SADD', TaskKey.SEEDING, id)
end
settle_task(id)
