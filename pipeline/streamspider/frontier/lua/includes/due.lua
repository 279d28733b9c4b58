--@include gather
-- Changes to `spider:due`, which `save_due` writes.
local due_at, offered = {}, {}

local function lane_member(domain, lane) return lane == '0' and domain or domain .. ' ' .. lane end

local function set_due(member, when)
  local size = #due_at
  due_at[size + 1], due_at[size + 2] = when, member
end

-- Makes it due now, unless it has a time already.
local function offer(member) offered[#offered + 1] = member end

-- Lets one more domain under a shared suffix have its turn.
local function unpark(pool)
  local member = call('ZPOPMIN', 'spider:parked:' .. pool)[1]
  if member then offer(member) end
end

local function save_due()
  send('ZADD', 'spider:due', due_at)
  for _, member in ipairs(offered) do call('ZADD', 'spider:due', 'NX', now, member) end
  due_at, offered = {}, {}
end
