#!lua flags=allow-oom,no-cluster
-- Drops a staged chunk that is committed to SQL, and notes the list that it belongs to.
-- In: {chunk}
--@include tasks
local place = call('HGET', 'spider:staged', args.chunk)
if not place then return end
local id, domain, priority = place:match('^(%S+) (%S+) (%a+)$')
if get_task(id).open then
  local list = list_key(id, domain, priority)
  call('RPUSH', 'spider:chunks:' .. list, args.chunk)
  call('HSET', 'spider:spilled', list, place)
  call('HINCRBY', 'spider:task:' .. id, 'spilled', call('LLEN', 'spider:staged:' .. args.chunk))
else
  call('ZADD', 'spider:spent', now, 'chunk ' .. args.chunk)
end
call('DEL', 'spider:staged:' .. args.chunk)
call('HDEL', 'spider:staged', args.chunk)
