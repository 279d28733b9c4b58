#!lua flags=allow-oom,no-cluster
-- Small notes that must be written even when Redis is full.
-- In: {full?: message or '', draining?: job, user_agent?, touch?}
--@include base
if args.full == '' then
  call('HDEL', 'spider:state', 'full')
elseif args.full then
  call('HSET', 'spider:state', 'full', args.full)
end
if args.draining then call('SET', 'spider:draining:' .. args.draining, 1, 'EX', 600) end
if args.touch then call('HINCRBY', 'spider:state', 'serial', 1) end
if args.user_agent then call('HSET', 'spider:state', 'user_agent', args.user_agent) end
