#!lua flags=allow-oom,no-cluster
-- Gives a worker the leases that it has room for. It is also the worker's heartbeat.
-- In: {worker, job, call, concurrency, lifetime, only}
-- Out: {now, ms until the next domain is due, leases}
--@include release
--@include turn
local MOST_DOMAINS, MOST_ENTRIES, MOST_RETRIES = 300, 3000, 300
local MOST_RAW, MOST_PER_POOL = 200, 8
local POSTPONE, OVERDUE, IDLE_DOMAIN_TTL = 250, 300, 3600 * 1000
local OUTAGE, CALM = 5000, 2000

local held_key = 'spider:held:' .. args.worker
local leases, entries_left = {}, MOST_ENTRIES
local shared = call('HMGET', 'spider:state', 'last_call', 'restarted')
local restarted = tonumber(shared[2] or 0)

local function heartbeat()
  -- After an outage every worker looks silent: give them time to call again.
  if now - (shared[1] or now) > OUTAGE then call('HSET', 'spider:state', 'calm', now + CALM) end
  call('HSET', 'spider:state', 'last_call', now)
  if call('ZADD', 'spider:workers', now, args.worker) == 1 then
    call('HSET', 'spider:worker:' .. args.worker, 'job', args.job, 'since', now)
  end
end

local function promote_retries()
  local room = MOST_RETRIES
  for _, id in ipairs(call('ZRANGE', 'spider:later', 0, now, 'BYSCORE', 'LIMIT', 0, 20)) do
    local task, key = get_task(id), 'spider:later:' .. id
    local members = task.open and call('ZRANGE', key, 0, now, 'BYSCORE', 'LIMIT', 0, room) or {}
    for _, member in ipairs(members) do
      local domain, priority, entry = member:match('^%d+ (%S+) (%a+) (.*)$')
      enqueue(task, domain, nil, priority, 'RPUSH', { entry })
    end
    if #members > 0 then call('ZREM', key, unpack(members)) end
    local first = task.open and call('ZRANGE', key, 0, 0, 'WITHSCORES')[2]
    if first then call('ZADD', 'spider:later', first, id) else call('ZREM', 'spider:later', id) end
    room = room - #members
    if room <= 0 then return end
  end
end

-- Each worker takes its share of the busy domains, so that all cores work.
local function room_for_leases()
  local held = call('SCARD', held_key)
  local room = args.concurrency - held
  local workers = call('ZCOUNT', 'spider:workers', now - 1500, '+inf')
  if workers < 2 then return room end
  local busy = call('ZCARD', 'spider:leases') + call('ZCOUNT', 'spider:due', 0, now)
  local overdue = call('ZCOUNT', 'spider:due', 0, now - OVERDUE)
  return math.min(room, math.max(math.ceil(busy / workers) - held, overdue))
end

local function grant(task, domain, lane, gap, taken, state)
  local token = args.worker .. '/' .. args.call .. '/' .. #leases
  local entries = taken.entries
  local fields = { 'task', task.id, 'domain', domain, 'lane', lane, 'gap', gap,
    'worker', args.worker, 'size', #entries, 'high', taken.high, 'era', restarted }
  local function add(field, value) fields[#fields + 1] = field; fields[#fields + 1] = value end
  for index, entry in ipairs(entries) do add(index, entry) end
  if state.pool then
    add('pool', state.pool)
    call('HINCRBY', 'spider:pools', state.pool, 1)
  end
  if taken.raw then
    add('raw', 1)
  else
    count(task, 'leased', #entries)
    task.budget = task.budget and task.budget - #entries
  end
  call('HSET', 'spider:lease:' .. token, unpack(fields))
  call('ZADD', 'spider:leases', now + args.lifetime, token)
  call('SADD', held_key, token)
  entries_left = entries_left - #entries
  leases[#leases + 1] = { token, task.id, task.version, task.scope_version, domain, gap,
    taken.raw and 1 or 0, state.trouble and 1 or 0,
    call('HGET', 'spider:cookies:' .. task.id, domain) or '', taken.high, entries, restarted }
  return token
end

local function is_raw(entry) return not entry:find('^@1 %d+ %d+ %d+ https?://') end

-- Pops admitted entries, or else the URLs pushed by hand, from the head of a bare list.
local function pop_alike(key, most, raw)
  local head = call('LINDEX', key, 0)
  if not head then return {}, raw end
  if raw == nil then raw = is_raw(head) end
  local alike = 0
  for _, entry in ipairs(call('LRANGE', key, 0, (raw and MOST_RAW or most) - 1)) do
    if is_raw(entry) ~= raw then break end
    alike = alike + 1
  end
  return alike > 0 and call('LPOP', key, alike) or {}, raw
end

local function take(task, domain, most)
  local taken = { entries = {} }
  for _, priority in ipairs({ 'higher', 'lower' }) do
    local key, popped = own_list(task, domain, priority), nil
    if task.id == 'default' then
      popped, taken.raw = pop_alike(key, most - #taken.entries, taken.raw)
    else
      popped = call('LPOP', key, most - #taken.entries) or {}
    end
    for _, entry in ipairs(popped) do taken.entries[#taken.entries + 1] = entry end
    taken.high = taken.high or #popped
    local blocked = task.id == 'default' and call('EXISTS', key) == 1
    if blocked or #taken.entries >= most then break end
  end
  return #taken.entries > 0 and taken
end

local function open_lanes(domain, state, lanes)
  for lane = 1, lanes - 1 do
    if not state['busy:' .. lane] then call('ZADD', 'spider:due', 'NX', now, domain .. ' ' .. lane) end
  end
end

-- Leases from the first task that has work. Otherwise says whether some task still waits here.
local function lease_from(turns, domain, lane, gap, state)
  local key, waiting = domain_key(domain), false
  for _, turn in ipairs(turns) do
    local task = turn.task
    local ours = args.only == task.id or (args.only == '' and not task.solo)
    local batch = gap == 0 and state.batch or state.skim
    local most = math.min(tonumber(batch or 1), task.budget or math.huge)
    local taken = ours and most > 0 and take(task, domain, most)
    if taken then
      local token = grant(task, domain, lane, gap, taken, state)
      local served = (state.served or 0) + 1
      call('HSET', key, 'busy:' .. lane, token, 'served', served, 'task:' .. task.id, served)
      return 'leased'
    elseif ours and most > 0 then
      call('HDEL', key, 'task:' .. task.id)
    else
      waiting = true
    end
  end
  return waiting and 'waiting' or 'idle'
end

-- Returns the time at which this lane is next due, or nil to take it out of the due set.
local function serve(domain, lane, state)
  local turns, gap, lanes = survey(domain, state)
  if state['busy:' .. lane] or tonumber(lane) >= lanes then return end
  local ready = ready_at(state, lane, lanes, gap, restarted)
  if not ready then return now + POSTPONE end
  if ready > now and #turns > 0 then return ready end
  local outcome = lease_from(turns, domain, lane, gap, state)
  if outcome == 'leased' then
    if lane == '0' then open_lanes(domain, state, lanes) end
    return nil, true
  elseif outcome == 'waiting' then
    return now + POSTPONE
  elseif lane == '0' then
    local needed = math.max(ready, now) + IDLE_DOMAIN_TTL
    call('PEXPIREAT', domain_key(domain), math.max(needed, tonumber(state.trouble or 0)))
  end
end

local function visit(member)
  local domain, lane = member:match('^(%S+) ?(%d*)$')
  local state, due, leased = read_hash(domain_key(domain)), nil, false
  if lane == '' then lane = '0' end
  if state.trouble and tonumber(state.trouble) < now then
    call('HDEL', domain_key(domain), 'trouble', 'reason', 'blocked')
    state.trouble = nil
  end
  if state.pool and tonumber(call('HGET', 'spider:pools', state.pool) or 0) >= MOST_PER_POOL then
    call('ZADD', 'spider:parked:' .. state.pool, 'NX', now, member)
  else
    due, leased = serve(domain, lane, state)
    if state.pool and not leased then unpark(state.pool) end
  end
  if due then call('ZADD', 'spider:due', due, member) else call('ZREM', 'spider:due', member) end
end

local function lease_seeds()
  local kind = call('TYPE', 'spider:seeds').ok
  if kind ~= 'list' or not get_task('default').active then return end
  grant(get_task('default'), '', '0', 0,
    { entries = call('RPOP', 'spider:seeds', MOST_RAW), high = MOST_RAW, raw = true }, {})
end

heartbeat()
local stopped = call('EXISTS', 'spider:draining:' .. args.job) == 1
  or call('HEXISTS', 'spider:worker:' .. args.worker, 'stopped') == 1
local wait = -1
if not stopped then
  promote_retries()
  local room, visits = room_for_leases(), MOST_DOMAINS
  if args.only == '' and call('SCARD', held_key) < args.concurrency then lease_seeds() end
  while #leases < room and visits > 0 and entries_left > 0 do
    local most = math.min(room - #leases, visits)
    local due = call('ZRANGE', 'spider:due', 0, now, 'BYSCORE', 'LIMIT', 0, most)
    if #due == 0 then break end
    for _, member in ipairs(due) do
      if entries_left > 0 then visit(member) end
    end
    visits = visits - #due
  end
  local next_due = call('ZRANGE', 'spider:due', 0, 0, 'WITHSCORES')[2]
  if next_due then wait = math.max(next_due - now, 0) end
end
save_tasks()
return { now, wait, leases }
