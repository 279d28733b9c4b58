#!lua flags=allow-oom,no-cluster
-- Accepts a task, or a repeating one, whose seeds are whole in the list `upload`.
-- In: {id, fields, upload, size, every?, first_round, new_queue?, retry_of?}
-- Out: 'accepted', 'exists' or 'incomplete'.
--@include lifecycle
local RETRIED_TTL = 90 * 86400

local function submit()
  if call('EXISTS', TaskKey.TASK .. args.id, TaskKey.SCHEDULE .. args.id) > 0 then
    return 'exists'
  end
  if call('LLEN', args.upload) ~= args.size then return 'incomplete' end
  local seeds = TaskKey.SEEDS .. args.id
  call('RENAME', args.upload, seeds)
  call('PERSIST', seeds)
  if args.new_queue then call('SADD', TaskKey.QUEUES, args.fields.queue) end
  if args.retry_of then call('SET', TaskKey.RETRIED .. args.retry_of, args.id, 'EX', RETRIED_TTL) end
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
