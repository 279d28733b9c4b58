#!lua flags=allow-oom,no-cluster
-- Run on each new connection: records the format, and notices that Redis has restarted.
-- In: {format, earlier: the format that this one also reads, run_id}   Out: the stored format.
--@include base
local SILENCE = 10000
local format = call('GET', 'spider:format')
-- Workers of the earlier release could not read what this one writes.
local earlier_and_idle = format == args.earlier
  and call('ZCOUNT', 'spider:workers', now - SILENCE, '+inf') == 0
if not format or earlier_and_idle then
  format = args.format
  call('SET', 'spider:format', format)
end
if format == args.format and call('HGET', 'spider:state', 'run_id') ~= args.run_id then
  call('HSET', 'spider:state', 'run_id', args.run_id)
  if call('ZCARD', 'spider:workers') > 0 then call('HSET', 'spider:state', 'restarted', now) end
end
return format
