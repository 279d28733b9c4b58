#!lua flags=allow-oom,no-cluster
-- Accepts a task, or a repeating one, whose items are whole in the list `staged`.
-- In: {id, fields, staged, size, schedule?: {every, first}}
-- Out: 'accepted', 'exists', 'no queue' or 'incomplete'.
--@include lifecycle
local function submit()
  if call('EXISTS', 'spider:task:' .. args.id, 'spider:schedule:' .. args.id) > 0 then
    return 'exists'
  end
  local queue = args.fields.queue
  if queue and queue ~= 'default' and call('SISMEMBER', 'spider:queues', queue) == 0 then
    return 'no queue'
  end
  if call('LLEN', args.staged) ~= args.size then return 'incomplete' end
  local items = 'spider:items:' .. args.id
  call('RENAME', args.staged, items)
  call('PERSIST', items)
  if args.schedule then
    call('HSET', 'spider:schedule:' .. args.id, 'every', args.schedule.every,
      'fields', cjson.encode(args.fields), 'submitted', now)
    call('ZADD', 'spider:schedules', args.schedule.first, args.id)
  else
    create_task(args.id, args.fields)
  end
  return 'accepted'
end

local result = submit()
call('UNLINK', args.staged)
return result
