#!lua flags=allow-oom,no-cluster
-- Frees some of the spider code that no task needs any more.
-- In: {round_mark}
--@include base
local VERSIONS, USERS = 20, 200

local function is_live(user)
  if user:sub(-1) ~= args.round_mark then return call('ZSCORE', TaskKey.TASKS, user) end
  if call('EXISTS', TaskKey.SCHEDULE .. user:sub(1, -2)) == 1 then return true end
  -- The last round of a cancelled schedule may still be ending.
  for _, id in ipairs(call('ZRANGE', TaskKey.TASKS, 0, -1)) do
    if id:sub(1, #user) == user then return true end
  end
  return false
end

for _, digest in ipairs(call('HRANDFIELD', TaskKey.CODE, VERSIONS)) do
  local users = TaskKey.CODE_USERS .. digest
  for _, user in ipairs(call('ZRANGEBYSCORE', users, 0, now, 'LIMIT', 0, USERS)) do
    if is_live(user) then break end
    call('ZREM', users, user)
  end
  if call('EXISTS', users) == 0 then call('HDEL', TaskKey.CODE, digest) end
end
