--@include base
-- Notes that Redis may have lost its last writes, and returns the time of that.
local function note_restart()
  -- It must grow even on a new primary whose clock is behind.
  local at = math.max(now, (call('HGET', ServerKey.STATE, 'restarted') or 0) + 1)
  call('HSET', ServerKey.STATE, 'restarted', at)
  return at
end

-- When Redis last restarted or took over from another. A proxy may hide that from the connections,
-- but either gives it a new replication id. `has_worked` tells of a worker that Redis may have lost.
local function last_restart(has_worked)
  local state = call('HMGET', ServerKey.STATE, 'restarted', 'history')
  local info = redis.pcall('INFO', 'replication') -- some providers keep it from scripts
  local history = type(info) == 'string' and info:match('master_replid:(%x+)')
  if history and history ~= state[2] then
    call('HSET', ServerKey.STATE, 'history', history)
    if has_worked or call('ZCARD', ServerKey.WORKERS) > 0 then return note_restart() end
  end
  return tonumber(state[1] or 0)
end
