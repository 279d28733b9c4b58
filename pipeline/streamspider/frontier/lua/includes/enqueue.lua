--@include lists
--@include tasks
-- Putting entries on a domain's lists, and making the domain due.

local function domain_key(domain) return DomainKey.DOMAIN .. domain end

-- Gives the task a turn on the domain. The lease script finds the true due time.
local function wake(task, domain, suffix)
  local key = domain_key(domain)
  local v = call('HMGET', key, 'task:' .. task.id, 'busy:0')
  if suffix and suffix ~= '' then call('HSET', key, 'pool', suffix) end
  if v[1] then return end
  call('HSET', key, 'task:' .. task.id, 0)
  call('PERSIST', key)
  if not v[2] then call('ZADD', DomainKey.DUE, 'LT', now, domain) end
end

-- A key that users write to may be of the wrong type. It must not stop a script.
local function claim(key, wanted)
  local kind = call('TYPE', key).ok
  if kind ~= wanted and kind ~= 'none' then
    call('RENAME', key, ServerKey.MISPLACED .. key)
    local command = wanted == 'set' and 'SADD' or 'LPUSH'
    local reason = 'a ' .. kind .. ', not a ' .. wanted .. ': use ' .. command
    set_aside(key, reason, ServerKey.MISPLACED .. key)
  end
  return key
end

local function own_list(task, domain, priority)
  local key = list_key(task.id, domain, priority)
  return task.id == Constant.DEFAULT_TASK and claim(key, 'list') or key
end

-- `command` is LPUSH or RPUSH. `suffix` is the domain's shared suffix, or nil if already known.
local function enqueue(task, domain, suffix, priority, command, entries)
  local joined = call(command, own_list(task, domain, priority), unpack(entries)) > #entries
  -- A list's first entry has woken the domain, unless a user pushed it. It may have had no suffix.
  if joined and task.id ~= Constant.DEFAULT_TASK and (suffix or '') == '' then return end
  local domains = DomainKey.TASK_DOMAINS .. task.id
  local known = call('HGET', domains, domain)
  suffix = suffix or known or ''
  if suffix ~= known then call('HSET', domains, domain, suffix) end
  if task.active then wake(task, domain, suffix) end
end
