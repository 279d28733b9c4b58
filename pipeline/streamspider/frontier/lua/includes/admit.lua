--@include seen
--@include enqueue
-- Admits one push: {domain, pool, priority, entry, stage, key?, force?, alias?, marks?, wait?}.
local function admit(task, push, command)
  for _, mark in ipairs(push.marks or {}) do
    count(task, 'scope_version', call('SADD', 'spider:scope:' .. task.id, mark))
  end
  if push.alias then mark_seen(task, push.alias) end
  if push.key and not mark_seen(task, push.key) and not push.force then return end
  count_pending(task, push.stage, 1)
  if push.wait then
    -- The serial number keeps equal entries apart.
    local serial = call('HINCRBY', 'spider:state', 'serial', 1)
    call('ZADD', 'spider:later:' .. task.id, now + push.wait,
      string.format('%012d %s %s ', serial, push.domain, push.priority) .. push.entry)
    call('ZADD', 'spider:later', 'LT', now + push.wait, task.id)
  else
    enqueue(task, push.domain, push.pool, push.priority, command, { push.entry })
  end
end
