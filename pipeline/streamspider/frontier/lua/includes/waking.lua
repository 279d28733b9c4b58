--@include enqueue
--@include wakeups
-- Gives a task its turn on a slice of its domains, and leaves the rest to wake_tasks.lua.
-- Returns how many domains that were.
local function wake_some(task, cursor)
  local domains = {}
  if task.active then
    cursor, domains = unpack(call('HSCAN', DomainKey.TASK_DOMAINS .. task.id, cursor, 'COUNT', 500))
    for i = 1, #domains, 2 do wake(task, domains[i], domains[i + 1]) end
    wake_workers(task.id)
  end
  if task.active and cursor ~= '0' then
    call('HSET', TaskKey.WAKING, task.id, cursor)
  else
    call('HDEL', TaskKey.WAKING, task.id)
  end
  return #domains / 2
end
