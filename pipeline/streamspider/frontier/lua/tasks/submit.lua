#!lua flags=allow-oom,no-cluster
-- Accepts a task, or a repeating one, whose seeds are whole in the list `upload`.
-- In: {id, fields, upload, size, every?, first_round}
-- Out: 'accepted', 'exists' or 'incomplete'.
--@include lifecycle
local function submit()
  if call('EXISTS', TaskKey.TASK .. args.id, TaskKey.SCHEDULE .. args.id) > 0 then
    return 'exists'
  end
  if call('LLEN', args.upload) ~= args.size then return 'incomplete' end
  local seeds = TaskKey.SEEDS .. args.id
  call('RENAME', args.upload, seeds)
  call('PERSIST', seeds)
  if args.every then
    call('HSET', TaskKey.SCHEDULE .. args.id, 'every', args.every,
      'fields', cjson.encode(args.fields), 'submitted', now)
    call('ZADD', TaskKey.SCHEDULES, args.first_round, args.id)
  else
    create_task(args.id, args.fields)
  end
  return 'accepted'
end

local result = submit()
call('UNLINK', args.upload)
return result
