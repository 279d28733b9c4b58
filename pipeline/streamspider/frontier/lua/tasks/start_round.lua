#!lua flags=allow-oom,no-cluster
-- Starts a schedule's round, once for the cluster, unless the last one is unfinished.
-- In: {id, round, next, counts, fields: more for the round,
--      seen: {round, version, counted}, the state that `counts` came from}
-- Out: 1 if it started.
--@include lifecycle
local key = TaskKey.SCHEDULE .. args.id
local due = call('ZSCORE', TaskKey.SCHEDULES, args.id)
if not due or tonumber(due) > now then return 0 end
local schedule = read_hash(key)
local last = schedule.round and call('HMGET', TaskKey.TASK .. schedule.round, 'state', 'finished')
if schedule.paused or (last and last[1] and not last[2]) then return 0 end
if call('EXISTS', TaskKey.TASK .. args.round) == 1 then return 0 end

local seen = args.seen
if seen.round ~= (schedule.round or '') or seen.version ~= (schedule.version or '')
  or seen.counted ~= (schedule.last_round ~= nil) then
  return 0
end
local fields = cjson.decode(schedule.fields)
fields.schedule = args.id
for name, value in pairs(args.fields) do fields[name] = value end
call('COPY', TaskKey.SEEDS .. args.id, TaskKey.SEEDS .. args.round, 'REPLACE')
create_task(args.round, fields)
call('HSET', key, 'round', args.round, 'last_counts', args.counts)
call('HDEL', key, 'last_round')
call('ZADD', TaskKey.SCHEDULES, args.next, args.id)
return 1
