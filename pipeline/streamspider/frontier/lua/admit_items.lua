#!lua flags=allow-oom,no-cluster
-- Turns the next `taken` submitted items of a started task into entries. After the last
-- of them the task's domains are woken, so that no link is judged against half a scope.
-- In: {task, offset, taken, pushes, failed: [key], seen: [key], marks, stages}
--@include admit
--@include lifecycle
local task, items = get_task(args.task), 'spider:items:' .. args.task
local v = call('HMGET', task.key, 'seeding', 'seeded')
if not task.open or not v[1] then return call('SREM', 'spider:seeding', task.id) end
if tonumber(v[2] or 0) ~= args.offset then return end

for _, push in ipairs(args.pushes) do admit(task, push, 'RPUSH') end
for _, key in ipairs(args.seen) do mark_seen(task, key) end
for _, mark in ipairs(args.marks) do call('SADD', 'spider:scope:' .. task.id, mark) end
for _, key in ipairs(args.failed) do
  if mark_seen(task, key) then count(task, 'failed', 1) end
end
count(task, 'seeded', args.taken)
count(task, 'pending', -args.taken)
save_tasks()
call('LTRIM', items, args.taken, -1)
if call('EXISTS', items) == 0 then
  call('HSET', task.key, 'stages', args.stages)
  call('HDEL', task.key, 'seeding')
  call('SREM', 'spider:seeding', task.id)
  call('HSET', 'spider:waking', task.id, '0')
  settle_task(task.id)
end
