--@include base
-- Ends the rest of an idle director or worker: see frontier/wakeups.py.
local KEPT_STARTS = 1000 -- more than start during one step of the director

local function wake_director(id)
  call('XADD', ServerKey.WAKE_DIRECTOR, 'MAXLEN', '~', KEPT_STARTS, '*', 'task', id)
end

local function wake_workers(id)
  call('XADD', ServerKey.WAKE_WORKERS, 'MAXLEN', 1, '*', 'task', id)
end
