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

-- Users write to the bare lists, so one may be of the wrong type. It must not stop a script.
local function own_list(task, domain, priority)
  local key = list_key(task.id, domain, priority)
  if task.id == 'default' then
    local kind = call('TYPE', key).ok
    if kind ~= 'list' and kind ~= 'none' then
      call('RENAME', key, 'spider:misplaced:' .. key)
      set_aside(key, 'a ' .. kind .. ', not a list: use LPUSH', 'spider:misplaced:' .. key)
    end
  end
  return key
end

-- `command` is LPUSH or RPUSH. `pool` is the domain's shared suffix, or nil if already known.
local function enqueue(task, domain, pool, priority, command, entries)
  call(command, own_list(task, domain, priority), unpack(entries))
  local domains = 'spider:task-domains:' .. task.id
  if pool then call('HSET', domains, domain, pool) end
  if task.active then wake(task, domain, pool or call('HGET', domains, domain)) end
end
