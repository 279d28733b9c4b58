#!lua flags=no-writes,no-cluster
-- The state and list lengths of some domains, for people to read.
-- In: {domains, paused: [task]}   Out: {now, [JSON of {name, state, due, high, low, ...}]}
--@include lists
--@include tasks
local function length(id, domain, priority)
  local size = redis.pcall('LLEN', list_key(id, domain, priority))
  return type(size) == 'number' and size or 0
end

local rows = {}
for _, domain in ipairs(args.domains) do
  local state, ids = read_hash(DomainKey.DOMAIN .. domain), { [Constant.DEFAULT_TASK] = true }
  for field in pairs(state) do
    if field:sub(1, 5) == 'task:' then ids[field:sub(6)] = true end
  end
  for _, id in ipairs(args.paused) do ids[id] = true end
  local row = { name = domain, state = state, high = 0, low = 0, delay = 0, running = false }
  for id in pairs(ids) do
    local high, low = length(id, domain, HIGH), length(id, domain, LOW)
    local task = get_task_to_serve(id)
    if task.open or id == Constant.DEFAULT_TASK then
      row.high, row.low = row.high + high, row.low + low
    end
    if task.active and (high + low > 0 or state['task:' .. id]) then
      row.running, row.delay = true, math.max(row.delay, task.delay)
    end
    row.paused = row.paused or (task.state == 'paused' and high + low > 0)
  end
  row.due = call('ZSCORE', DomainKey.DUE, domain)
  row.parked = state.pool and call('ZSCORE', DomainKey.PARKED .. state.pool, domain)
  rows[#rows + 1] = cjson.encode(row)
end
return { now, rows }
