#!lua flags=allow-oom,no-cluster
-- Gives started and resumed tasks their turn on each of their domains, a slice at a time.
-- Out: 1 if there is more to do.
--@include enqueue
local room = 1000
local waking = call('HRANDFIELD', TaskKey.WAKING, 50, 'WITHVALUES')
for i = 1, #waking, 2 do
  if room <= 0 then break end
  local task, cursor = get_task(waking[i]), '0'
  if task.active then
    local page = call('HSCAN', DomainKey.TASK_DOMAINS .. task.id, waking[i + 1], 'COUNT', 500)
    for j = 1, #page[2], 2 do wake(task, page[2][j], page[2][j + 1]) end
    cursor, room = page[1], room - #page[2] / 2
  end
  if cursor == '0' then
    call('HDEL', TaskKey.WAKING, task.id)
  else
    call('HSET', TaskKey.WAKING, task.id, cursor)
  end
end
return call('EXISTS', TaskKey.WAKING)
