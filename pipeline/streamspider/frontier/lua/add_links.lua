#!lua flags=no-cluster
-- Drops seen links and appends the rest to their lists. Refused when Redis is full.
-- In: {parcels: [{token, task, domain, pool, priority, stage, keys, entries}]}
-- Out: for each parcel, how many were new; -1 if its lease is stale.
--@include seen
--@include enqueue
if call('HEXISTS', 'spider:state', 'full') == 1 then return redis.error_reply('OOM over budget') end

local results = {}
for number, parcel in ipairs(args.parcels) do
  local task, new = get_task(parcel.task), {}
  if call('EXISTS', 'spider:lease:' .. parcel.token) == 0 then
    results[number] = -1
  else
    for index, key in ipairs(task.open and parcel.keys or {}) do
      if mark_seen(task, key) then new[#new + 1] = parcel.entries[index] end
    end
    if #new > 0 then
      enqueue(task, parcel.domain, parcel.pool, parcel.priority, 'RPUSH', new)
      count_pending(task, parcel.stage, #new)
    end
    results[number] = #new
  end
end
save_tasks()
return results
