--@include seen
--@include left_out
--@include enqueue
--@include retries
-- Queues one new entry: {domain, suffix, priority, entry, stage, key?, even_if_seen?,
-- alias?: one more key to mark as seen, marks?: for the task's scope, wait?: milliseconds,
-- if_seen?: another to queue in its place, forgets?: a key that is then no longer seen}.
local function admit(task, new, command)
  for _, mark in ipairs(new.marks or {}) do
    count(task, 'scope_version', call('SADD', TaskKey.SCOPE .. task.id, mark))
  end
  if new.alias then mark_seen(task, new.alias) end
  if new.forgets then forget_seen(task, new.forgets) end
  if new.key and not mark_seen(task, new.key) and not new.even_if_seen then
    if not new.if_seen then return end
    new = new.if_seen
  end
  if new.key and has_left_out(task) then take_back(task, { new.key }) end
  count_pending(task, new.stage, 1)
  if new.wait then
    -- The serial number keeps equal entries apart.
    local serial = call('HINCRBY', ServerKey.STATE, 'serial', 1)
    call('ZADD', DomainKey.RETRIES .. task.id, now + new.wait,
      string.format('%012d %s %s ', serial, new.domain, new.priority) .. new.entry)
    index_retry(task.id, new.domain, now + new.wait, serial)
    call('ZADD', DomainKey.RETRY_TASKS, 'LT', now + new.wait, task.id)
  else
    enqueue(task, new.domain, new.suffix, new.priority, command, { new.entry })
  end
end
