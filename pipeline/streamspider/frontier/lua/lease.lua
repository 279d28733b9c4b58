#!lua flags=allow-oom,no-cluster
-- Gives a worker the leases that it has room for. It is also the worker's heartbeat.
-- In: {worker, job, call, concurrency, lifetime, only}
-- Out: {now, ms until the next domain is due, leases: [[token, task, version, scope_version,
--       domain, gap, raw, troubled, cookies, high, era, entry...]]}
--@include due
--@include leases
--@include turn
local MOST_DOMAINS, MOST_ENTRIES, MOST_RETRIES = 300, 3000, 300
local MOST_RAW, MOST_PER_POOL = 200, 8
local POSTPONE, OVERDUE, IDLE_DOMAIN_TTL = 250, 300, 3600 * 1000
local OUTAGE, CALM = 5000, 2000

local held_key = 'spider:held:' .. args.worker
local leases, entries_left = {}, MOST_ENTRIES
local new_leases, new_tokens = {}, {} -- what `save_leases` writes
local token_start = args.worker .. '/' .. args.call .. '/'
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

local function cookies_of(task, domain)
  if task.cookies == nil then
    local key = 'spider:cookies:' .. task.id
    task.cookies = call('EXISTS', key) == 1 and key
  end
  return task.cookies and call('HGET', task.cookies, domain) or ''
end

local function grant(task, domain, entries, high, raw)
  local number, pool = #leases, domain.pool
  local token = string.format('%s%d', token_start, number)
  if pool then call('HINCRBY', 'spider:pools', pool, 1) end
  if not raw then
    count(task, 'leased', #entries)
    task.budget = task.budget and task.budget - #entries
  end
  entries_left = entries_left - #entries
  new_tokens[number + 1], new_leases[2 * number + 1] = token, lease_key(token)
  new_leases[2 * number + 2] = pack_lease(task.id, domain, restarted, entries, high, raw)
  leases[number + 1] = { token, task.id, task.version, task.scope_version, domain.name, domain.gap,
    raw and 1 or 0, domain.trouble and 1 or 0, cookies_of(task, domain.name), high, restarted,
    unpack(entries) }
  return token
end

local function save_leases()
  local deadline, deadlines = string.format('%d', now + args.lifetime), {}
  -- Last first: a small sorted set is searched from its start for the place of each.
  for i = #new_tokens, 1, -1 do
    deadlines[#deadlines + 1] = deadline
    deadlines[#deadlines + 1] = new_tokens[i]
  end
  send('MSET', nil, new_leases)
  send('ZADD', 'spider:leases', deadlines)
  send('SADD', held_key, new_tokens)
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

local function take_bare(task, domain, most)
  local higher = own_list(task, domain, 'higher')
  local entries, raw = pop_alike(higher, most)
  local high, lower = #entries, nil
  if high < most and call('EXISTS', higher) == 0 then
    lower, raw = pop_alike(own_list(task, domain, 'lower'), most - high, raw)
    append(entries, lower)
  end
  return #entries > 0 and entries, high, raw
end

local function pop(key, most)
  if most > 1 then return call('LPOP', key, most) end
  local entry = call('LPOP', key)
  return entry and { entry }
end

-- Returns the entries if there are any, how many of them are high, and whether they are raw.
local function take(task, domain, most)
  if task.id == 'default' then return take_bare(task, domain, most) end
  local higher = pop(list_key(task.id, domain, 'higher'), most)
  local high = higher and #higher or 0
  local lower = high < most and pop(list_key(task.id, domain, 'lower'), most - high)
  return higher and lower and append(higher, lower) or higher or lower, high
end

local function open_lanes(domain)
  for lane = 1, domain.lanes - 1 do
    local busy = call('HEXISTS', domain.key, 'busy:' .. lane) == 1
    if not busy then offer(lane_member(domain.name, lane)) end
  end
end

-- Leases from the first task that has work. Otherwise says whether some task still waits here.
local function lease_from(domain)
  local batch, waiting = tonumber(domain.gap == 0 and domain.batch or domain.skim), false
  for turn = 1, #domain do
    local task = domain[turn]
    local ours = args.only == task.id or (args.only == '' and not task.solo)
    local most = task.budget and math.min(batch, task.budget) or batch
    if ours and most > 0 then
      local entries, high, raw = take(task, domain.name, most)
      if entries then
        local token, served = grant(task, domain, entries, high, raw), domain.served + 1
        call('HSET', domain.key, 'busy:' .. domain.lane, token, 'served', served,
          'task:' .. task.id, served)
        return 'leased'
      end
      call('HDEL', domain.key, 'task:' .. task.id)
    else
      waiting = true
    end
  end
  return waiting and 'waiting' or 'idle'
end

-- Returns the time at which this lane is next due, or nil to leave it out of the due set.
local function serve(domain)
  if domain.busy or (domain.lane ~= '0' and tonumber(domain.lane) >= domain.lanes) then return end
  local ready = ready_at(domain, restarted)
  if not ready then return now + POSTPONE end
  if ready > now and #domain > 0 then return ready end
  local outcome = lease_from(domain)
  if outcome == 'leased' then
    if domain.lane == '0' then open_lanes(domain) end
    return nil, true
  elseif outcome == 'waiting' then
    return now + POSTPONE
  elseif domain.lane == '0' then
    local needed = math.max(ready, now) + IDLE_DOMAIN_TTL
    call('PEXPIREAT', domain.key, math.max(needed, tonumber(domain.trouble or 0)))
  end
end

local function visit(member)
  local name, lane = member, '0'
  if member:find(' ', 1, true) then name, lane = member:match('^(%S+) (%d+)$') end
  local domain = survey(name, lane)
  local pool = domain.pool
  if pool and tonumber(call('HGET', 'spider:pools', pool) or 0) >= MOST_PER_POOL then
    return call('ZADD', 'spider:parked:' .. pool, 'NX', now, member)
  end
  local due, leased = serve(domain)
  if pool and not leased then unpark(pool) end
  if due then set_due(member, due) end
end

-- Visits the first `most` lanes that are due, and returns how many there were.
local function visit_due(most)
  local visited = 0
  for _, member in ipairs(call('ZRANGE', 'spider:due', '-inf', now, 'BYSCORE', 'LIMIT', 0, most)) do
    if entries_left <= 0 then break end
    visit(member)
    visited = visited + 1
  end
  -- A visit changes the due set only through `save_due`, so these are still its first members.
  if visited > 0 then call('ZREMRANGEBYRANK', 'spider:due', 0, visited - 1) end
  save_due()
  return visited
end

local function lease_seeds()
  local kind = call('TYPE', 'spider:seeds').ok
  if kind ~= 'list' or not get_task('default').active then return end
  grant(get_task_to_serve('default'), { name = '', lane = '0', gap = 0 },
    call('RPOP', 'spider:seeds', MOST_RAW), MOST_RAW, true)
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
    local visited = visit_due(math.min(room - #leases, visits))
    if visited == 0 then break end
    visits = visits - visited
  end
  save_leases()
  local next_due = call('ZRANGE', 'spider:due', 0, 0, 'WITHSCORES')[2]
  if next_due then wait = math.max(next_due - now, 0) end
end
save_tasks()
return { now, wait, leases }
