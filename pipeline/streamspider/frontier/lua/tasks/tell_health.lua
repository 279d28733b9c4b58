#!lua flags=allow-oom,no-cluster
-- Emits `stuck` when an unfinished task has become so, and `unstuck` when it no longer is.
-- In: {id, state, health: as JSON}
--@include lifecycle
local key = TaskKey.TASK .. args.id
local state, finished = unpack(call('HMGET', key, 'state', 'finished'))
if not state or finished then return end
if args.state == 'stuck' then
  if call('HSETNX', key, 'stuck', 1) == 1 then emit('stuck', args.id, nil, 'health', args.health) end
elseif call('HDEL', key, 'stuck') == 1 then
  emit('unstuck', args.id, nil, 'health', args.health)
end
