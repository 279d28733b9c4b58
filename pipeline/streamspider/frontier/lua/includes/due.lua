--@include gather
-- Changes to the set of due times, which `save_due` writes.
local due_at, offered = {}, {}

local function due_member(domain, connection)
  return connection == '0' and domain or domain .. ' ' .. connection
end

local function set_due(member, when)
  local size = #due_at
  due_at[size + 1], due_at[size + 2] = when, member
end

-- Makes it due now, unless it has a time already.
local function offer(member) offered[#offered + 1] = member end

-- Lets one more domain under a shared suffix have its turn.
local function unpark(suffix)
  local member = call('ZPOPMIN', DomainKey.PARKED .. suffix)[1]
  if member then offer(member) end
end

local function save_due()
  send('ZADD', DomainKey.DUE, due_at)
  for _, member in ipairs(offered) do call('ZADD', DomainKey.DUE, 'NX', now, member) end
  due_at, offered = {}, {}
end
