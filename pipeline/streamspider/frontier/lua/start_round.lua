#!lua flags=allow-oom,no-cluster
-- Starts a schedule's round, once for the cluster, unless the last one is unfinished.
-- In: {id, round, next}   Out: 1 if it started.
--@include lifecycle
local key = 'spider:schedule:' .. args.id
local due = call('ZSCORE', 'spider:schedules', args.id)
if not due or tonumber(due) > now then return 0 end
local schedule = read_hash(key)
local last = schedule.round and call('HMGET', 'spider:task:' .. schedule.round, 'state', 'finished')
if schedule.paused or (last and last[1] and not last[2]) then return 0 end
if call('EXISTS', 'spider:task:' .. args.round) == 1 then return 0 end

local fields = cjson.decode(schedule.fields)
fields.schedule, fields.rules = args.id, schedule.version
call('COPY', 'spider:items:' .. args.id, 'spider:items:' .. args.round, 'REPLACE')
create_task(args.round, fields)
call('HSET', key, 'round', args.round)
call('ZADD', 'spider:schedules', args.next, args.id)
return 1
