#!lua flags=allow-oom,no-cluster
-- Pauses, resumes, cancels, retunes or moves up a task; for a repeating one, also its round.
-- In: {action, id, note?, top?, fields?}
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
  emit('resumed', id)
  if not task.started then return advance_queue(task.queue) end
  call('HSET', 'spider:waking', id, '0')
  settle_task(id)
end

function actions.cancel(id, key, task)
  if id == 'default' then return 'default' end
  call('HSET', key, 'state', 'cancelled')
  settle_task(id)
  leave_queue(id, task.queue)
end

function actions.retune(_, key)
  write_hash(key, args.fields)
  call('HSET', key, 'version', now)
end

function actions.move_up(id, _, task)
  if task.started then return 'started' end
  local queue = 'spider:queue:' .. task.queue
  local head = call('LINDEX', queue, 0)
  local first = call('HEXISTS', 'spider:task:' .. head, 'started')
  local place = call('LPOS', queue, id)
  if place <= first then return end
  local ahead = call('LINDEX', queue, args.top and first or place - 1)
  call('LREM', queue, 1, id)
  call('LINSERT', queue, 'BEFORE', ahead, id)
  advance_queue(task.queue)
end

local function apply(id)
  local key = 'spider:task:' .. id
  local task = read_hash(key)
  if not task.state then return 'unknown' end
  if task.state == 'completed' or task.state == 'cancelled' then return task.state end
  return actions[args.action](id, key, task) or 'done'
end

local schedule = 'spider:schedule:' .. args.id
if call('EXISTS', schedule) == 0 then return apply(args.id) end
local round = call('HGET', schedule, 'round')
if args.action == 'pause' then
  call('HSET', schedule, 'paused', 1)
elseif args.action == 'resume' then
  call('HDEL', schedule, 'paused')
elseif args.action == 'cancel' then
  local fields = cjson.decode(call('HGET', schedule, 'fields'))
  if fields.site then
    call('HDEL', 'spider:sites', fields.site)
  else
    -- It ends as any task does: with an event, and with its id taken for good.
    register_task(args.id, fields)
    call('HSET', 'spider:task:' .. args.id, 'state', 'cancelled', 'pending', 0,
      'submitted', call('HGET', schedule, 'submitted'))
  end
  call('UNLINK', schedule, 'spider:items:' .. args.id)
  call('ZREM', 'spider:schedules', args.id)
end
local result = round and apply(round)
if args.action == 'cancel' then settle_task(args.id) end
if args.action == 'move_up' and result ~= 'done' then return 'no round' end
return 'done'
