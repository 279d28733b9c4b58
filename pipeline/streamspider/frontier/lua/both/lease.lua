#!lua flags=allow-oom,no-cluster
-- Gives a worker the leases that it has room for. It is also the worker's heartbeat.
-- In: {worker, job, call, concurrency, only, resolving: leases that wait for DNS and take no room}
-- Out: {now, ms until the next domain is due, leases: [[token, task, version, scope_version,
--       restarted, domain, delay, backoff, by_hand, troubled, cookies, high, entry...]],
--       1 if a killed worker has lowered the concurrency}
--@include due
--@include killed
--@include leases
--@include restarts
--@include retries
--@include turn
local MOST_DOMAINS, MOST_ENTRIES, MOST_RETRIES = 300, 3000, 300
local MOST_BY_HAND, MOST_PER_SUFFIX = 200, 8
local POSTPONE, OVERDUE, IDLE_DOMAIN_TTL = 250, 300, 3600 * 1000
local OUTAGE, CALM = 5000, 2000
local MOST_WAITING = 4 -- times the concurrency: leases that wait for the worker and take no room

local held_key = DomainKey.HELD .. args.worker
local leases, entries_left = {}, MOST_ENTRIES
local new_leases, new_tokens = {}, {} -- what `save_leases` writes
local token_start = args.worker .. '/' .. args.call .. '/'
local restarted = last_restart(args.call > 1)
local own = call('HMGET', ServerKey.WORKER .. args.worker, 'stopped', 'load')
local behind = own[2] and cjson.decode(own[2]) or { leases = 0, spiders = {} }
local limit = lease_limit(args.job, args.concurrency)

local function leases_at_work()
  local waiting = args.resolving + math.min(behind.leases, MOST_WAITING * limit)
  return math.max(call('SCARD', held_key) - waiting, 0)
end

local function is_behind_with(task)
  if behind.leases == 0 and next(behind.spiders) == nil then return false end
  if task.behind == nil then
    local code, name = unpack(call('HMGET', task.key, 'code', 'spider'))
    task.behind = behind.tasks[task.id] or behind.spiders[code or name] or false
  end
  return task.behind
end

local function heartbeat()
  -- After an outage every worker looks silent: give them time to call again.
  local last_call = call('HGET', ServerKey.STATE, 'last_call')
  if now - (last_call or now) > OUTAGE then call('HSET', ServerKey.STATE, 'calm', now + CALM) end
  call('HSET', ServerKey.STATE, 'last_call', now)
  if call('ZADD', ServerKey.WORKERS, now, args.worker) == 1 then
    call('HSET', ServerKey.WORKER .. args.worker, 'job', args.job, 'since', now,
      'concurrency', args.concurrency)
  end
end

local function promote_retries()
  local room = MOST_RETRIES
  for _, id in ipairs(call('ZRANGE', DomainKey.RETRY_TASKS, 0, now, 'BYSCORE', 'LIMIT', 0, 20)) do
    local task, key = get_task(id), DomainKey.RETRIES .. id
    local members = task.open and call('ZRANGE', key, 0, now, 'BYSCORE', 'LIMIT', 0, room) or {}
    for _, member in ipairs(members) do
      local serial, domain, priority, entry = member:match('^(%d+) (%S+) (%a+) (.*)$')
      unindex_retry(id, domain, call('ZSCORE', key, member), serial)
      enqueue(task, domain, nil, priority, 'RPUSH', { entry })
    end
    if #members > 0 then call('ZREM', key, unpack(members)) end
    local first = task.open and call('ZRANGE', key, 0, 0, 'WITHSCORES')[2]
    if first then
      call('ZADD', DomainKey.RETRY_TASKS, first, id)
    else
      call('ZREM', DomainKey.RETRY_TASKS, id)
    end
    room = room - #members
    if room <= 0 then return end
  end
end

-- Each worker takes its share of the busy domains, so that all cores work.
local function room_for_leases()
  local held = call('SCARD', held_key)
  local room = limit - leases_at_work()
  local workers = call('ZCOUNT', ServerKey.WORKERS, now - 1500, '+inf')
  if workers < 2 then return room end
  local busy = call('ZCARD', DomainKey.LEASES) + call('ZCOUNT', DomainKey.DUE, 0, now)
  local overdue = call('ZCOUNT', DomainKey.DUE, 0, now - OVERDUE)
  return math.min(room, math.max(math.ceil(busy / workers) - held, overdue))
end

local function cookies_of(task, domain)
  if task.cookies == nil then
    local key = DomainKey.COOKIES .. task.id
    task.cookies = call('EXISTS', key) == 1 and key
  end
  return task.cookies and call('HGET', task.cookies, domain) or ''
end

local function grant(task, domain, entries, high, by_hand)
  local number, suffix = #leases, domain.pool
  local token = string.format('%s%d', token_start, number)
  if suffix then call('HINCRBY', DomainKey.SUFFIX_LEASES, suffix, 1) end
  if not by_hand then
    count(task, 'leased', #entries)
    task.budget = task.budget and task.budget - #entries
  end
  entries_left = entries_left - #entries
  new_tokens[number + 1], new_leases[2 * number + 1] = token, lease_key(token)
  new_leases[2 * number + 2] = pack_lease(task.id, domain, restarted, entries, high, by_hand)
  leases[number + 1] = { token, task.id, task.version, task.scope_version, restarted, domain.name,
    domain.delay, domain.backoff or 0, by_hand and 1 or 0, domain.trouble and 1 or 0,
    cookies_of(task, domain.name), high, unpack(entries) }
  return token
end

local function save_leases()
  local deadline, deadlines = string.format('%d', now + Constant.LEASE_LIFETIME_MS), {}
  -- Last first: a small sorted set is searched from its start for the place of each.
  for i = #new_tokens, 1, -1 do
    deadlines[#deadlines + 1] = deadline
    deadlines[#deadlines + 1] = new_tokens[i]
  end
  send('MSET', nil, new_leases)
  send('ZADD', DomainKey.LEASES, deadlines)
  send('SADD', held_key, new_tokens)
end

local ENTRY = '^' .. Constant.ENTRY_MARK .. ' %d+ %d+ %d+ https?://'

local function is_by_hand(entry) return not entry:find(ENTRY) end

-- Pops admitted entries, or else the URLs pushed by hand, from a list of the default task.
local function pop_alike(key, most, by_hand)
  local head = call('LINDEX', key, 0)
  if not head then return {}, by_hand end
  if by_hand == nil then by_hand = is_by_hand(head) end
  local alike = 0
  for _, entry in ipairs(call('LRANGE', key, 0, (by_hand and MOST_BY_HAND or most) - 1)) do
    if is_by_hand(entry) ~= by_hand then break end
    alike = alike + 1
  end
  return alike > 0 and call('LPOP', key, alike) or {}, by_hand
end

local function take_default(task, domain, most)
  local higher = own_list(task, domain, HIGH)
  local entries, by_hand = pop_alike(higher, most)
  local high, lower = #entries, nil
  if high < most and call('EXISTS', higher) == 0 then
    lower, by_hand = pop_alike(own_list(task, domain, LOW), most - high, by_hand)
    append(entries, lower)
  end
  return #entries > 0 and entries, high, by_hand
end

local function pop(key, most)
  if most > 1 then return call('LPOP', key, most) end
  local entry = call('LPOP', key)
  return entry and { entry }
end

-- Returns the entries if there are any, how many of them are high, and whether users pushed them.
local function take(task, domain, most)
  if task.id == Constant.DEFAULT_TASK then return take_default(task, domain, most) end
  local higher = pop(list_key(task.id, domain, HIGH), most)
  local high = higher and #higher or 0
  local lower = high < most and pop(list_key(task.id, domain, LOW), most - high)
  return higher and lower and append(higher, lower) or higher or lower, high
end

local function open_connections(domain)
  for connection = 1, domain.connections - 1 do
    local busy = call('HEXISTS', domain.key, 'busy:' .. connection) == 1
    if not busy then offer(due_member(domain.name, connection)) end
  end
end

-- Leases from the first task that has work. Otherwise says whether some task still waits here.
local function lease_from(domain)
  local batch, passed = tonumber(domain.delay == 0 and domain.batch or domain.skim), 0
  for asked = 0, math.huge do
    local task = task_in_turn(domain, asked, passed)
    if not task then break end
    local ours = args.only == task.id or (args.only == '' and not task.solo)
    local most = task.budget and math.min(batch, task.budget) or batch
    if ours and most > 0 and not is_behind_with(task) then
      local entries, high, by_hand = take(task, domain.name, most)
      if entries then
        take_turn(domain, task, grant(task, domain, entries, high, by_hand))
        return 'leased'
      end
      give_up_turn(domain, task)
    else
      passed = passed + 1
    end
  end
  return passed > 0 and 'waiting' or 'idle'
end

-- Returns the time at which this connection is next due, or nil to leave it out of the due set.
local function serve(domain)
  local surplus = domain.connection ~= '0' and tonumber(domain.connection) >= domain.connections
  if domain.busy or surplus then return end
  local ready = ready_at(domain, restarted)
  if not ready then return now + POSTPONE end
  if ready > now and #domain > 0 then return ready end
  local outcome = lease_from(domain)
  if outcome == 'leased' then
    if domain.connection == '0' then open_connections(domain) end
    return nil, true
  elseif outcome == 'waiting' then
    return now + POSTPONE
  elseif domain.connection == '0' then
    local needed = math.max(ready, now) + IDLE_DOMAIN_TTL
    call('PEXPIREAT', domain.key, math.max(needed, tonumber(domain.trouble or 0)))
  end
end

local function visit(member)
  local name, connection = member, '0'
  if member:find(' ', 1, true) then name, connection = member:match('^(%S+) (%d+)$') end
  local domain = domain_to_serve(name, connection)
  local suffix = domain.pool
  if suffix and tonumber(call('HGET', DomainKey.SUFFIX_LEASES, suffix) or 0) >= MOST_PER_SUFFIX then
    return call('ZADD', DomainKey.PARKED .. suffix, 'NX', now, member)
  end
  local due, leased = serve(domain)
  if suffix and not leased then unpark(suffix) end
  if due then set_due(member, due) end
end

-- Visits the first `most` connections that are due, and returns how many there were.
local function visit_due(most)
  local visited = 0
  local members = call('ZRANGE', DomainKey.DUE, '-inf', now, 'BYSCORE', 'LIMIT', 0, most)
  for _, member in ipairs(members) do
    if entries_left <= 0 then break end
    visit(member)
    visited = visited + 1
  end
  -- A visit changes the due set only through `save_due`, so these are still its first members.
  if visited > 0 then call('ZREMRANGEBYRANK', DomainKey.DUE, 0, visited - 1) end
  save_due()
  return visited
end

local function lease_pushed_urls()
  local kind = call('TYPE', TaskKey.PUSHED_URLS).ok
  local task = kind == 'list' and get_task(Constant.DEFAULT_TASK)
  if not task or not task.active or is_behind_with(task) then return end
  grant(get_task_to_serve(Constant.DEFAULT_TASK), { name = '', connection = '0', delay = 0 },
    call('RPOP', TaskKey.PUSHED_URLS, MOST_BY_HAND), MOST_BY_HAND, true)
end

heartbeat()
local stopped = call('EXISTS', ServerKey.DRAINING .. args.job) == 1 or own[1]
local wait = -1
if not stopped then
  promote_retries()
  local room, visits = room_for_leases(), MOST_DOMAINS
  if args.only == '' and leases_at_work() < limit then lease_pushed_urls() end
  while #leases < room and visits > 0 and entries_left > 0 do
    local visited = visit_due(math.min(room - #leases, visits))
    if visited == 0 then break end
    visits = visits - visited
  end
  save_leases()
  local next_due = call('ZRANGE', DomainKey.DUE, 0, 0, 'WITHSCORES')[2]
  if next_due then wait = math.max(next_due - now, 0) end
end
save_tasks()
return { now, wait, leases, limit < args.concurrency and 1 or 0 }
