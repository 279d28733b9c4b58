--@include base
-- Tasks are read once per script. `count` gathers changes, and `save_tasks` writes them.
local tasks = {}

local function get_task(id)
  local task = tasks[id]
  if task then return task end
  local key = TaskKey.TASK .. id
  local state, seeding, finished, max_pages =
    unpack(call('HMGET', key, 'state', 'seeding', 'finished', 'max_pages'))
  task = {
    id = id, key = key, state = state, max_pages = max_pages,
    active = state == 'running' and not seeding, open = state == 'running' or state == 'paused',
    counting = state and not finished, changes = {},
  }
  tasks[id] = task
  return task
end

-- How many more pages the task may lease, by its saved counts; false if it has no limit.
local function budget_of(task)
  local v = task.max_pages and call('HMGET', task.key, 'fetched', 'failed', 'redirects', 'leased')
  return v and task.max_pages - (v[1] or 0) - (v[2] or 0) + (v[3] or 0) - (v[4] or 0)
end

-- Also with what leasing needs to know of the task.
local function get_task_to_serve(id)
  local task = tasks[id] or get_task(id)
  if task.delay then return task end
  local v = call('HMGET', task.key,
    'solo', 'background', 'delay', 'lanes', 'version', 'scope_version')
  task.solo, task.background, task.budget = v[1], v[2], budget_of(task)
  task.delay, task.connections = tonumber(v[3]) or 0, tonumber(v[4]) or 1
  task.version, task.scope_version = v[5], tonumber(v[6]) or 0
  return task
end

local function count(task, field, amount)
  task.changes[field] = (task.changes[field] or 0) + amount
end

local function count_pending(task, stage, amount)
  count(task, 'pending', amount)
  count(task, 'uncrawled:' .. stage, amount)
end

-- Notes for `may_have_ended` whether leases remain, and whether some other count ran out.
local function save_task(task)
  for field, amount in pairs(task.changes) do
    local after = amount ~= 0 and call('HINCRBY', task.key, field, amount)
    if field == 'leased' then
      task.still_leased = after and after > 0
    elseif after == 0 then
      task.ran_out = true
    elseif after == amount and field == 'pending' and task.id == Constant.DEFAULT_TASK then
      call('HSET', task.key, 'active', now) -- its time without work is no time of being stuck
    end
  end
end

local function save_tasks()
  for _, task in pairs(tasks) do
    if task.counting then save_task(task) end
  end
end

-- After `save_tasks`: false if neither the task nor one of its stages can have come to an end.
local function may_have_ended(task)
  if task.ran_out or task.state == 'cancelled' then return true end
  return task.max_pages and not task.still_leased and budget_of(task) <= 0
end
