#!lua flags=allow-oom,no-cluster
-- Pauses, resumes, cancels, stops or moves up a task, or changes its options. For a repeating
-- task this also applies to its round. A site's other tasks pause, resume and end with it.
-- In: {action, id, note?, top?, fields?, definition?: {hash, field}}
-- Out: 'done', 'unknown', or the state that forbids it.
--@include lifecycle
local actions = {}

function actions.pause(id, key, task)
  if task.state == 'paused' then return end
  call('HSET', key, 'state', 'paused', 'note', args.note or '')
  emit('paused', id)
end

function actions.resume(id, key, task)
  if task.state ~= 'paused' then return end
  call('HSET', key, 'state', task.started and 'running' or 'queued', 'note', '')
  if task.started then call('HSET', key, 'active', now) end
  emit('resumed', id)
  if not task.started then return advance_queue(task.queue) end
  call('HSET', TaskKey.WAKING, id, '0')
  wake_director(id)
  settle_task(id)
end

function actions.cancel(id, key, task)
  if id == Constant.DEFAULT_TASK then return 'endless' end
  call('HSET', key, 'state', 'cancelled')
  settle_task(id)
  leave_queue(id, task.queue)
end

-- It ends as when its budget of pages is spent: what is leased is still stored.
function actions.stop(id, key)
  if id == Constant.DEFAULT_TASK then return 'endless' end
  call('HSET', key, 'max_pages', 0, 'note', args.note)
  settle_task(id)
end

function actions.change_options(_, key)
  write_hash(key, args.fields)
  new_version(key)
end

function actions.move_up(id, _, task)
  if task.started then return 'started' end
  local queue = TaskKey.QUEUE .. task.queue
  local head = call('LINDEX', queue, 0)
  local first = call('HEXISTS', TaskKey.TASK .. head, 'started')
  local place = call('LPOS', queue, id)
  if place <= first then return end
  local ahead = call('LINDEX', queue, args.top and first or place - 1)
  call('LREM', queue, 1, id)
  call('LINSERT', queue, 'BEFORE', ahead, id)
  advance_queue(task.queue)
end

local function apply(id)
  local key = TaskKey.TASK .. id
  local task = read_hash(key)
  if not task.state then return 'unknown' end
  if task.state == 'completed' or task.state == 'cancelled' then return task.state end
  return actions[args.action](id, key, task) or 'done'
end

local schedule = TaskKey.SCHEDULE .. args.id
if call('EXISTS', schedule) == 0 then return apply(args.id) end
local round = call('HGET', schedule, 'round')

local function apply_to_others_of_site()
  local site = cjson.decode(call('HGET', schedule, 'fields')).site
  if not site then return end
  for _, id in ipairs(call('ZRANGE', TaskKey.TASKS, 0, -1)) do
    if id ~= round and call('HGET', TaskKey.TASK .. id, 'site') == site then apply(id) end
  end
end

if args.action == 'pause' then
  call('HSET', schedule, 'paused', 1)
  apply_to_others_of_site()
elseif args.action == 'resume' then
  call('HDEL', schedule, 'paused')
  apply_to_others_of_site()
elseif args.action == 'cancel' then
  apply_to_others_of_site()
  if call('HEXISTS', schedule, 'version') == 1 then
    call('HDEL', unpack(args.definition))
  else
    -- It ends as any task does: with an event, and with its id taken for good.
    register_task(args.id, cjson.decode(call('HGET', schedule, 'fields')))
    call('HSET', TaskKey.TASK .. args.id, 'state', 'cancelled', 'pending', 0,
      'submitted', call('HGET', schedule, 'submitted'))
  end
  call('UNLINK', schedule, TaskKey.SEEDS .. args.id)
  call('ZREM', TaskKey.SCHEDULES, args.id)
end
local result = round and apply(round)
if args.action == 'cancel' then settle_task(args.id) end
if args.action == 'move_up' and result ~= 'done' then return 'no round' end
return 'done'
