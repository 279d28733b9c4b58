--@include base
-- A task's birth and end, and the events that tell of them.

local function emit(kind, id, stage)
  local v = call('HMGET', 'spider:task:' .. id,
    'queue', 'webhook', 'fetched', 'failed', 'skipped', 'pending', 'items')
  call('XADD', 'spider:events', '*', 'kind', kind, 'task', id, 'queue', v[1] or '',
    'stage', stage or '', 'webhook', v[2] or '', 'fetched', v[3] or 0, 'failed', v[4] or 0,
    'skipped', v[5] or 0, 'pending', v[6] or 0, 'items', v[7] or 0)
end

local function start_task(id)
  call('HSET', 'spider:task:' .. id, 'state', 'running', 'started', now, 'seeding', 1)
  call('SADD', 'spider:seeding', id)
  emit('started', id)
end

-- Starts the head of a queue, unless it has started or is paused.
local function advance_queue(queue)
  local head = call('LINDEX', 'spider:queue:' .. queue, 0)
  if head and call('HGET', 'spider:task:' .. head, 'state') == 'queued' then start_task(head) end
end

local function leave_queue(id, queue)
  if queue and call('LREM', 'spider:queue:' .. queue, 1, id) > 0 then advance_queue(queue) end
end

-- The task's items are already in `spider:items:<id>`.
local function register_task(id, fields)
  local key = 'spider:task:' .. id
  call('DEL', key)
  write_hash(key, fields)
  call('HSET', key, 'state', 'queued', 'submitted', now, 'version', now, 'buckets', 1,
    'pending', call('LLEN', 'spider:items:' .. id))
  call('ZADD', 'spider:tasks', call('HINCRBY', 'spider:state', 'submissions', 1), id)
end

local function create_task(id, fields)
  register_task(id, fields)
  if fields.queue then
    call('RPUSH', 'spider:queue:' .. fields.queue, id)
    advance_queue(fields.queue)
  else
    start_task(id)
  end
end

-- Keeps the counts by which a site's rules are judged. A field's misses add up until its rule
-- matches again, so that a quiet round does not clear a warning.
local function keep_round_counts(task)
  local key = 'spider:schedule:' .. task.schedule
  if call('HGET', key, 'version') ~= task.rules then return end
  local counts = { failed = tonumber(task.failed) }
  for field, value in pairs(task) do
    if field:sub(1, 6) == 'count:' then counts[field:sub(7)] = tonumber(value) end
  end
  local before = cjson.decode(call('HGET', key, 'last_counts') or '{}')
  for miss, amount in pairs(before) do
    local hit = 'rule_hit:' .. miss:sub(11)
    if miss:sub(1, 10) == 'rule_miss:' and not counts[hit] then
      if not counts[miss] then
        counts[miss], counts[hit] = amount, before[hit]
      elseif not before[hit] then
        counts[miss] = counts[miss] + amount
      end
    end
  end
  call('HSET', key, 'last_counts', cjson.encode(counts))
end

local function finish_task(id, task, state)
  local key = 'spider:task:' .. id
  call('HINCRBY', key, 'skipped', task.pending or 0)
  call('HSET', key, 'state', state, 'finished', now, 'pending', 0)
  call('SADD', 'spider:finished', id)
  if task.rules and state == 'completed' then keep_round_counts(task) end
  emit(state, id)
  leave_queue(id, task.queue)
end

local function complete_stages(id, task, all)
  local function drained(name) return all or tonumber(task['uncrawled:' .. name] or 0) == 0 end
  for _, stage in ipairs(cjson.decode(task.stages or '[]')) do
    local name, done = stage[1], drained(stage[1])
    for _, feeder in ipairs(stage[2]) do done = done and drained(feeder) end
    if done and not task['completed:' .. name] then
      call('HSET', 'spider:task:' .. id, 'completed:' .. name, 1)
      emit('stage_completed', id, name)
    end
  end
end

-- Ends the task, or its stages, if the saved counts say so.
local function settle_task(id)
  if id == 'default' then return end
  local task = read_hash('spider:task:' .. id)
  if task.finished then return end
  local idle = tonumber(task.leased or 0) == 0
  if task.state == 'cancelled' then
    if idle then finish_task(id, task, 'cancelled') end
  elseif task.state == 'running' and not task.seeding then
    local pages = (task.fetched or 0) + (task.failed or 0) - (task.redirects or 0)
    local spent = task.max_pages and pages >= tonumber(task.max_pages)
    local done = idle and (spent or tonumber(task.pending) == 0)
    complete_stages(id, task, done)
    if done then finish_task(id, task, 'completed') end
  end
end
