--@include tasks
-- Putting entries on a domain's lists, and making the domain due.

local function domain_key(domain) return 'spider:domain:' .. domain end

-- Gives the task a turn on the domain. The lease script finds the true due time.
local function wake(task, domain, pool)
  local key = domain_key(domain)
  local v = call('HMGET', key, 'task:' .. task.id, 'busy:0')
  if pool and pool ~= '' then call('HSET', key, 'pool', pool) end
  if v[1] then return end
  call('HSET', key, 'task:' .. task.id, 0)
  call('PERSIST', key)
  if not v[2] then call('ZADD', 'spider:due', 'LT', now, domain) end
end

-- A key that users write to may be of the wrong type. It must not stop a script.
local function claim(key, wanted)
  local kind = call('TYPE', key).ok
  if kind ~= wanted and kind ~= 'none' then
    call('RENAME', key, 'spider:misplaced:' .. key)
    local command = wanted == 'set' and 'SADD' or 'LPUSH'
    local reason = 'a ' .. kind .. ', not a ' .. wanted .. ': use ' .. command
    set_aside(key, reason, 'spider:misplaced:' .. key)
  end
  return key
end

local function own_list(task, domain, priority)
  local key = list_key(task.id, domain, priority)
  return task.id == 'default' and claim(key, 'list') or key
end

-- `command` is LPUSH or RPUSH. `pool` is the domain's shared suffix, or nil if already known.
local function enqueue(task, domain, pool, priority, command, entries)
  local joined = call(command, own_list(task, domain, priority), unpack(entries)) > #entries
  -- A list's first entry has woken the domain, unless a user pushed it. It may have had no pool.
  if joined and task.id ~= 'default' and (pool or '') == '' then return end
  local domains = 'spider:task-domains:' .. task.id
  local known = call('HGET', domains, domain)
  pool = pool or known or ''
  if pool ~= known then call('HSET', domains, domain, pool) end
  if task.active then wake(task, domain, pool) end
end
