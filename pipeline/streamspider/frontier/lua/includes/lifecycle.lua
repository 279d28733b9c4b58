--@include wakeups
-- A task's birth and end, and the events that tell of them.

-- Further arguments are more fields, each a name and a value.
local function emit(kind, id, stage, ...)
  local v = call('HMGET', TaskKey.TASK .. id,
    'queue', 'webhook', 'fetched', 'failed', 'skipped', 'pending', 'items', 'watch')
  call('XADD', TaskKey.EVENTS, '*', 'kind', kind, 'task', id, 'queue', v[1] or '',
    'stage', stage or '', 'webhook', v[2] or '', 'fetched', v[3] or 0, 'failed', v[4] or 0,
    'skipped', v[5] or 0, 'pending', v[6] or 0, 'items', v[7] or 0, 'watch', v[8] or '', ...)
end

local function start_task(id)
  call('HSET', TaskKey.TASK .. id, 'state', 'running', 'started', now, 'seeding', 1)
  call('SADD', TaskKey.SEEDING, id)
  emit('started', id)
  wake_director(id)
end

-- Starts the head of a queue, unless it has started or is paused.
local function advance_queue(queue)
  local head = call('LINDEX', TaskKey.QUEUE .. queue, 0)
  if head and call('HGET', TaskKey.TASK .. head, 'state') == 'queued' then start_task(head) end
end

local function leave_queue(id, queue)
  if queue and call('LREM', TaskKey.QUEUE .. queue, 1, id) > 0 then advance_queue(queue) end
end

-- The task's seeds are already in their list.
local function register_task(id, fields)
  local key = TaskKey.TASK .. id
  call('DEL', key)
  write_hash(key, fields)
  call('HSET', key, 'state', 'queued', 'submitted', now, 'version', now, 'buckets', 1,
    'pending', call('LLEN', TaskKey.SEEDS .. id))
  call('ZADD', TaskKey.TASKS, call('HINCRBY', ServerKey.STATE, 'submissions', 1), id)
end

local function create_task(id, fields)
  register_task(id, fields)
  if fields.queue then
    call('RPUSH', TaskKey.QUEUE .. fields.queue, id)
    advance_queue(fields.queue)
  else
    start_task(id)
  end
end

-- Tells workers that the task's options have changed, and crowd.lua if the task may be in a crowd.
local function new_version(key)
  local version, started, seeding = unpack(call('HMGET', key, 'version', 'started', 'seeding'))
  call('HSET', key, 'version', math.max(now, (version or 0) + 1))
  if started and not seeding then call('HINCRBY', ServerKey.STATE, 'option_changes', 1) end
end

-- A round that was changed on its way says nothing of how its definition works.
local function keep_last_round(task)
  local key = TaskKey.SCHEDULE .. task.schedule
  if task.version == task.submitted and call('HEXISTS', key, 'version') == 1 then
    call('HSET', key, 'last_round', cjson.encode(task))
  end
end

-- What its health follows from, for readers of the event who come after the task is freed.
local function last_state(key)
  local kept = {
    state = true, submitted = true, finished = true, spider = true, site = true, stages = true,
    fetched = true, failed = true, items = true, count = true, crawled = true, unread = true,
  }
  local task = read_hash(key)
  for field in pairs(task) do
    if not kept[field:match('^[^:]*')] then task[field] = nil end
  end
  return cjson.encode(task)
end

local function finish_task(id, task, state)
  local key = TaskKey.TASK .. id
  call('HINCRBY', key, 'skipped', task.pending or 0)
  call('HSET', key, 'state', state, 'finished', now, 'pending', 0, 'unfetched', task.pending or 0)
  call('SADD', TaskKey.FINISHED, id)
  if task.schedule and state == 'completed' then keep_last_round(task) end
  emit(state, id, nil, 'ended', last_state(key))
  leave_queue(id, task.queue)
end

local function complete_stages(id, task, all)
  local function drained(name) return all or tonumber(task['uncrawled:' .. name] or 0) == 0 end
  for _, stage in ipairs(cjson.decode(task.stages or '[]')) do
    local name, done = stage[1], drained(stage[1])
    for _, feeder in ipairs(stage[2]) do done = done and drained(feeder) end
    if done and not task['completed:' .. name] then
      call('HSET', TaskKey.TASK .. id, 'completed:' .. name, 1)
      emit('stage_completed', id, name)
    end
  end
end

-- A look that has begun ends only once the director has recorded its changes: see after_drain.lua.
local function waits_for_director(id, task, how)
  if not (task.watch and task.seeded) or task.may_end then return false end
  local waiting = call('HGET', TaskKey.DRAINED, id)
  if not waiting or waiting:match('%S+$') ~= how then
    local drain = call('HINCRBY', TaskKey.TASK .. id, 'drains', 1)
    call('HSET', TaskKey.DRAINED, id, task.watch .. ' ' .. drain .. ' ' .. how)
  end
  return true
end

-- Ends the task, or its stages, if the saved counts say so.
local function settle_task(id)
  if id == Constant.DEFAULT_TASK then return end
  local task = read_hash(TaskKey.TASK .. id)
  if task.finished then return end
  local idle = tonumber(task.leased or 0) == 0
  if task.state == 'cancelled' then
    if idle and not waits_for_director(id, task, 'cut') then finish_task(id, task, 'cancelled') end
  elseif task.state == 'running' and not task.seeding then
    local pages = (task.fetched or 0) + (task.failed or 0) - (task.redirects or 0)
    local spent = task.max_pages and pages >= tonumber(task.max_pages)
    local done = idle and (spent or tonumber(task.pending) == 0)
    local whole = tonumber(task.pending) == 0 and task.max_pages ~= '0'
    if done and waits_for_director(id, task, whole and 'whole' or 'cut') then return end
    complete_stages(id, task, done)
    if done then finish_task(id, task, 'completed') end
  end
end
