--@include enqueue
-- Ending a lease: its unsettled entries go back to the head, and its domain becomes due.

-- Lets one more domain under a shared suffix have its turn.
local function unpark(pool)
  local domain = call('ZPOPMIN', 'spider:parked:' .. pool)[1]
  if domain then call('ZADD', 'spider:due', 'NX', now, domain) end
end

local function lane_member(domain, lane) return lane == '0' and domain or domain .. ' ' .. lane end

-- `rewrite(index, entry)` may change an entry on its way back. Returns how many went back.
local function return_entries(lease, rewrite)
  local task, returned = get_task(lease.task), 0
  local back = { higher = {}, lower = {} }
  for index = tonumber(lease.size), 1, -1 do
    local entry = lease[tostring(index)]
    if entry then
      returned = returned + 1
      if lease.domain == '' then
        call('RPUSH', claim('spider:seeds', 'list'), entry)
      elseif task.open then
        if rewrite and not lease.raw then entry = rewrite(index, entry) end
        table.insert(index <= tonumber(lease.high) and back.higher or back.lower, entry)
      end
    end
  end
  for priority, entries in pairs(back) do
    if #entries > 0 then enqueue(task, lease.domain, nil, priority, 'LPUSH', entries) end
  end
  if not lease.raw then count(task, 'leased', -returned) end
  return returned
end

local function close_lease(token, lease, due)
  call('DEL', 'spider:lease:' .. token)
  call('ZREM', 'spider:leases', token)
  call('SREM', 'spider:held:' .. lease.worker, token)
  if lease.domain == '' then return end
  call('HDEL', domain_key(lease.domain), 'busy:' .. lease.lane)
  call('ZADD', 'spider:due', due, lane_member(lease.domain, lease.lane))
  if lease.pool then
    if call('HINCRBY', 'spider:pools', lease.pool, -1) <= 0 then
      call('HDEL', 'spider:pools', lease.pool)
    end
    unpark(lease.pool)
  end
end

-- For a lease whose worker cannot report. Its request may have just ended, so a full gap follows.
local function revoke(token, rewrite)
  local lease = read_hash('spider:lease:' .. token)
  if not lease.task then return call('ZREM', 'spider:leases', token) end
  return_entries(lease, rewrite)
  if lease.domain ~= '' then call('HSET', domain_key(lease.domain), 'last:' .. lease.lane, now) end
  close_lease(token, lease, now + lease.gap)
end
