#!lua flags=no-writes,no-cluster
-- The state of some domains, and what each task has there, for people to read.
-- In: {domains, tasks: those that may have work on a domain without having a turn there,
--      sample?: of a crowd, read only those that are next and those that set its pace}
-- Out: {now, [JSON of {name, state, due, parked, tasks: {id: share}}]}
--@include lists
--@include retries
--@include tasks
local HEAD_SIZE = 400 -- of an entry: enough to hold its origin
local SAMPLE_SIZE = 20

local function share_of(task, domain)
  local share = { state = task.state, active = task.active, delay = task.delay,
    connections = task.connections }
  for _, priority in ipairs({ HIGH, LOW }) do
    local key = list_key(task.id, domain, priority)
    local size = redis.pcall('LLEN', key)
    share[priority] = type(size) == 'number' and size or 0
    if share[priority] > 0 then
      share.head = share.head or call('LINDEX', key, 0):sub(1, HEAD_SIZE)
      share.spilled = share.spilled or call('EXISTS', DomainKey.CHUNKS .. key) == 1
    end
  end
  share.retrying, share.retry_at = retries_of(task.id, domain)
  return share
end

-- As if the domain's hash held them: see crowd.lua.
local function list_crowd(domain, state)
  local sets = { DomainKey.TURNS }
  if args.sample then sets = { DomainKey.TURNS, DomainKey.DELAYS, DomainKey.CONNECTIONS } end
  for _, set in ipairs(sets) do
    local wanted, at = args.sample and SAMPLE_SIZE or math.huge, 0
    repeat
      local ids = call('ZRANGE', set .. domain, at, at + SAMPLE_SIZE - 1)
      for _, id in ipairs(ids) do
        state['task:' .. id] = '0'
        if get_task(id).active then wanted = wanted - 1 end
      end
      at = at + SAMPLE_SIZE
    until wanted <= 0 or #ids < SAMPLE_SIZE
  end
end

local rows = {}
for _, domain in ipairs(args.domains) do
  local state, ids = read_hash(DomainKey.DOMAIN .. domain), { [Constant.DEFAULT_TASK] = true }
  if state.crowd then list_crowd(domain, state) end
  for field in pairs(state) do
    if field:sub(1, 5) == 'task:' then ids[field:sub(6)] = true end
  end
  for _, id in ipairs(args.tasks) do
    if call('HEXISTS', DomainKey.TASK_DOMAINS .. id, domain) == 1 or retries_of(id, domain) > 0 then
      ids[id] = true
    end
  end
  local row = { name = domain, state = state, tasks = {} }
  for id in pairs(ids) do
    local task = get_task_to_serve(id)
    if task.open or id == Constant.DEFAULT_TASK then
      local share = share_of(task, domain)
      if share.head or share.retry_at or state['task:' .. id] then row.tasks[id] = share end
    end
  end
  row.due = call('ZSCORE', DomainKey.DUE, domain)
  row.parked = state.pool and call('ZSCORE', DomainKey.PARKED .. state.pool, domain)
  rows[#rows + 1] = cjson.encode(row)
end
return { now, rows }
