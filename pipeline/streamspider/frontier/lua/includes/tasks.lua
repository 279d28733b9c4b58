--@include base
-- Tasks are read once per script. `count` gathers changes, and `save_tasks` writes them.
local tasks = {}

local function get_task(id)
  local task = tasks[id]
  if task then return task end
  local key = 'spider:task:' .. id
  local v = call('HMGET', key, 'state', 'seeding', 'solo', 'background', 'delay', 'lanes',
    'max_pages', 'fetched', 'failed', 'redirects', 'leased', 'seen', 'buckets', 'version',
    'scope_version', 'finished')
  task = {
    id = id, key = key, state = v[1], solo = v[3], background = v[4],
    active = v[1] == 'running' and not v[2],
    open = v[1] == 'running' or v[1] == 'paused',
    delay = tonumber(v[5]) or 0, lanes = tonumber(v[6]) or 1,
    budget = v[7] and v[7] - (v[8] or 0) - (v[9] or 0) + (v[10] or 0) - (v[11] or 0),
    seen = tonumber(v[12]) or 0, buckets = tonumber(v[13]) or 1,
    version = v[14], scope_version = tonumber(v[15]) or 0,
    counting = v[1] and not v[16], changes = {},
  }
  tasks[id] = task
  return task
end

local function count(task, field, amount)
  task.changes[field] = (task.changes[field] or 0) + amount
end

local function count_pending(task, stage, amount)
  count(task, 'pending', amount)
  count(task, 'uncrawled:' .. stage, amount)
end

local function save_tasks()
  for _, task in pairs(tasks) do
    if task.counting then
      for field, amount in pairs(task.changes) do
        if amount ~= 0 then call('HINCRBY', task.key, field, amount) end
      end
    end
  end
end
