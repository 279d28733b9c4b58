--@include due
--@include enqueue
--@include leases
--@include lifecycle
-- Ending a lease: its unsettled entries go back to the head, and its domain becomes due.
-- A script that ends leases must end with `save_releases`.
local closed_keys, closed_tokens = {}, {}

-- `rewrite(index, entry)` may change an entry on its way back.
local function return_entries(lease, rewrite)
  if lease.left == 0 then return end
  local task, back = get_task(lease.task), { [HIGH] = {}, [LOW] = {} }
  for index = lease.size, 1, -1 do
    if not lease[index] then
      local entry = entry_of(lease, index)
      if lease.domain == '' then
        call('RPUSH', claim(TaskKey.PUSHED_URLS, 'list'), entry)
      elseif task.open then
        if rewrite and not lease.by_hand then entry = rewrite(index, entry) end
        table.insert(index <= lease.high and back[HIGH] or back[LOW], entry)
      end
    end
  end
  for priority, entries in pairs(back) do
    if #entries > 0 then enqueue(task, lease.domain, nil, priority, 'LPUSH', entries) end
  end
  if not lease.by_hand then count(task, 'leased', -lease.left) end
end

local function worker_of(token) return token:sub(1, token:find('/', 1, true) - 1) end

local function holds_domain(lease) return lease.domain ~= '' and not lease.has_left end

local function leave_domain(lease, due)
  call('HDEL', domain_key(lease.domain), 'busy:' .. lease.connection)
  set_due(due_member(lease.domain, lease.connection), due)
  if lease.suffix then
    if call('HINCRBY', DomainKey.SUFFIX_LEASES, lease.suffix, -1) <= 0 then
      call('HDEL', DomainKey.SUFFIX_LEASES, lease.suffix)
    end
    unpark(lease.suffix)
  end
end

local function close_lease(lease, due)
  local worker = worker_of(lease.token)
  local tokens = closed_tokens[worker] or {}
  closed_tokens[worker], tokens[#tokens + 1] = tokens, lease.token
  closed_keys[#closed_keys + 1] = lease.key
  if holds_domain(lease) then leave_domain(lease, due) end
end

local function forget_closed()
  send('DEL', nil, closed_keys)
  for worker, tokens in pairs(closed_tokens) do
    send('ZREM', DomainKey.LEASES, tokens)
    send('SREM', DomainKey.HELD .. worker, tokens)
  end
  closed_keys, closed_tokens = {}, {}
end

-- For a lease whose worker cannot report. Its request may have just ended, so a full delay follows.
local function revoke(token, rewrite)
  local lease = read_lease(token)
  if not lease then return call('ZREM', DomainKey.LEASES, token) end
  return_entries(lease, rewrite)
  if holds_domain(lease) then
    call('HSET', domain_key(lease.domain), 'last:' .. lease.connection, now)
  end
  close_lease(lease, now + lease.delay)
  forget_closed()
end

local function save_releases()
  forget_closed()
  save_due()
  save_tasks()
  for id, task in pairs(tasks) do
    if may_have_ended(task) then settle_task(id) end
  end
end
