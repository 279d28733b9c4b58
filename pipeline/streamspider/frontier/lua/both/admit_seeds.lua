#!lua flags=allow-oom,no-cluster
-- Turns the next `taken` seeds of a started task into entries. After the last
-- of them the task's domains are woken, so that no link is judged against half a scope.
-- In: {task, offset, taken, entries, failed: [key], seen: [key], marks, stages,
--      simple?: {stage, lists: rows of (domain, suffix, how many), keys: in that order,
--                entries: one for each key, or '' if it is only to be marked as seen}}
--@include admit
--@include lifecycle
--@include page_log
--@include waking
local task, seeds = get_task(args.task), TaskKey.SEEDS .. args.task
local v = call('HMGET', task.key, 'seeding', 'seeded')
if not task.open or not v[1] then return call('SREM', TaskKey.SEEDING, task.id) end
if tonumber(v[2] or 0) ~= args.offset then return end

local function admit_simple(simple)
  local lists, entries, before = simple.lists, simple.entries, 0
  expect_seen(task, call('LLEN', seeds) * #entries / args.taken)
  local is_new = mark_all_seen(task, simple.keys)
  for at = 1, #lists, 3 do
    local new = {}
    for i = before + 1, before + lists[at + 2] do
      if is_new[i] and entries[i] ~= '' then new[#new + 1] = entries[i] end
    end
    if #new > 0 then enqueue(task, lists[at], lists[at + 1], HIGH, 'RPUSH', new) end
    count_pending(task, simple.stage, #new)
    before = before + lists[at + 2]
  end
end

if args.simple then admit_simple(args.simple) end
for _, new in ipairs(args.entries) do admit(task, new, 'RPUSH') end
for _, key in ipairs(args.seen) do mark_seen(task, key) end
send('SADD', TaskKey.SCOPE .. task.id, args.marks)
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
  task.active = task.state == 'running'
  wake_some(task, '0')
  settle_task(task.id)
else
  call('HSET', task.key, 'active', now) -- a long list is not stuck while it is being admitted
end
