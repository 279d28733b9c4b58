--@include base
-- Tells the stream readers of a stored page. A script that does must end with `save_log`.
local logged

local function log_page(task, key)
  logged = (logged or tonumber(call('HGET', ServerKey.STATE, 'logged') or 0)) + 1
  call('XADD', TaskKey.PAGE_LOG, '*', 'n', logged, 'task', task.id, 'key', key)
end

local function save_log()
  if logged then call('HSET', ServerKey.STATE, 'logged', logged) end
end
