#!lua flags=allow-oom,no-cluster
-- Turns the next `taken` seeds of a started task into entries. After the last
-- of them the task's domains are woken, so that no link is judged against half a scope.
-- In: {task, offset, taken, entries, failed: [key], seen: [key], marks, stages}
--@include admit
--@include lifecycle
--@include page_log
local task, seeds = get_task(args.task), TaskKey.SEEDS .. args.task
local v = call('HMGET', task.key, 'seeding', 'seeded')
if not task.open or not v[1] then return call('SREM', TaskKey.SEEDING, task.id) end
if tonumber(v[2] or 0) ~= args.offset then return end

for _, new in ipairs(args.entries) do admit(task, new, 'RPUSH') end
for _, key in ipairs(args.seen) do mark_seen(task, key) end
for _, mark in ipairs(args.marks) do call('SADD', TaskKey.SCOPE .. task.id, mark) end
for _, key in ipairs(args.failed) do
  if mark_seen(task, key) then
    count(task, 'failed', 1)
    log_page(task, key)
  end
end
save_log()
count(task, 'seeded', args.taken)
count(task, 'pending', -args.taken)
save_tasks()
call('LTRIM', seeds, args.taken, -1)
if call('EXISTS', seeds) == 0 then
  call('HSET', task.key, 'stages', args.stages)
  call('HDEL', task.key, 'seeding')
  call('SREM', TaskKey.SEEDING, task.id)
  call('HSET', TaskKey.WAKING, task.id, '0')
  settle_task(task.id)
end
