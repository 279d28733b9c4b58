#!lua flags=allow-oom,no-cluster
-- Run on each new connection: records the format, and notices that Redis has restarted.
-- In: {run_id}   Out: the stored format.
--@include base
local format = call('GET', ServerKey.FORMAT)
if not format then
  format = Constant.FORMAT
  call('SET', ServerKey.FORMAT, format)
end
if format == Constant.FORMAT and call('HGET', ServerKey.STATE, 'run_id') ~= args.run_id then
  call('HSET', ServerKey.STATE, 'run_id', args.run_id)
  if call('ZCARD', ServerKey.WORKERS) > 0 then call('HSET', ServerKey.STATE, 'restarted', now) end
end
return format
