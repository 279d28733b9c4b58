#!lua flags=allow-oom,no-cluster
-- Run on each new connection: records the format, and notices that Redis has restarted.
-- In: {format, run_id}   Out: the stored format.
--@include base
call('SET', 'spider:format', args.format, 'NX')
local format = call('GET', 'spider:format')
if format == args.format and call('HGET', 'spider:state', 'run_id') ~= args.run_id then
  call('HSET', 'spider:state', 'run_id', args.run_id)
  if call('ZCARD', 'spider:workers') > 0 then call('HSET', 'spider:state', 'restarted', now) end
end
return format
