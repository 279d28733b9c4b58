#!lua flags=allow-oom,no-cluster
-- Gives started and resumed tasks their turn on each of their domains, a slice at a time.
-- Out: 1 if there is more to do.
--@include waking
local room = 1000
local waking = call('HRANDFIELD', TaskKey.WAKING, 50, 'WITHVALUES')
for i = 1, #waking, 2 do
  if room <= 0 then break end
  room = room - wake_some(get_task(waking[i]), waking[i + 1])
end
return call('EXISTS', TaskKey.WAKING)
