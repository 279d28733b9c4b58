#!lua flags=allow-oom,no-cluster
-- Puts a chunk back on its list, once. SQL keeps it until Redis has surely saved this.
-- In: {list, chunk}, then the entries.
--@include enqueue
local chunks = DomainKey.CHUNKS .. args.list
if call('LINDEX', chunks, 0) ~= args.chunk then return end
local id, domain, priority = call('HGET', DomainKey.SPILLED, args.list):match('^(%S+) (%S+) (%a+)$')
local task = get_task(id)
if task.open then
  enqueue(task, domain, nil, priority, 'RPUSH', { unpack(ARGV, 2) })
  call('HINCRBY', task.key, 'spilled', 1 - #ARGV)
end
call('LPOP', chunks)
if call('EXISTS', chunks) == 0 then call('HDEL', DomainKey.SPILLED, args.list) end
call('ZADD', DomainKey.SPENT, now, 'chunk ' .. args.chunk)
