#!lua flags=allow-oom,no-cluster
-- Drops a staged chunk that is committed to SQL, and notes the list that it belongs to.
-- In: {chunk}
--@include lists
--@include tasks
local place = call('HGET', DomainKey.STAGED, args.chunk)
if not place then return end
local id, domain, priority = place:match('^(%S+) (%S+) (%a+)$')
if get_task(id).open then
  local list = list_key(id, domain, priority)
  call('RPUSH', DomainKey.CHUNKS .. list, args.chunk)
  call('HSET', DomainKey.SPILLED, list, place)
  call('HINCRBY', TaskKey.TASK .. id, 'spilled', call('LLEN', DomainKey.STAGED_CHUNK .. args.chunk))
else
  call('ZADD', DomainKey.SPENT, now, 'chunk ' .. args.chunk)
end
call('DEL', DomainKey.STAGED_CHUNK .. args.chunk)
call('HDEL', DomainKey.STAGED, args.chunk)
