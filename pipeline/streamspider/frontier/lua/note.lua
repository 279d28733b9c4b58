#!lua flags=allow-oom,no-cluster
-- Small notes that must be written even when Redis is full.
-- In: {full?: message or '', draining?: job, user_agent?, touch?, value?: of the field in ARGV[2],
--      hold_ups?: {warning: seconds to show it}, worker and load?: {leases, tasks, spiders},
--      worker and unclosed?: 1 while it has a spider that is yet to be told of its task's end,
--      worker and parsing?: '<token> <number>' of the one entry that it is parsing, or ''}
--@include base
if args.full == '' then
  call('HDEL', ServerKey.STATE, 'full')
elseif args.full then
  call('HSET', ServerKey.STATE, 'full', args.full)
end
if args.draining then call('SET', ServerKey.DRAINING .. args.draining, 1, 'EX', 600) end
if args.value == '' then
  call('HDEL', ServerKey.STATE, ARGV[2])
elseif args.value then
  call('HSET', ServerKey.STATE, ARGV[2], args.value)
end
if args.touch then call('HINCRBY', ServerKey.STATE, 'serial', 1) end
if args.user_agent then call('HSET', ServerKey.STATE, 'user_agent', args.user_agent) end
if args.hold_ups then
  for warning, seconds in pairs(args.hold_ups) do
    call('ZADD', ServerKey.HOLD_UPS, now + seconds * 1000, warning)
  end
  call('ZREMRANGEBYSCORE', ServerKey.HOLD_UPS, 0, now)
  call('PEXPIRE', ServerKey.HOLD_UPS, 60 * 1000)
end
if args.load and call('ZSCORE', ServerKey.WORKERS, args.worker) then
  call('HSET', ServerKey.WORKER .. args.worker, 'load', cjson.encode(args.load))
end
if args.parsing and call('ZSCORE', ServerKey.WORKERS, args.worker) then
  call('HSET', ServerKey.WORKER .. args.worker, 'parsing', args.parsing)
end
if args.unclosed and call('ZSCORE', ServerKey.WORKERS, args.worker) then
  call('HSET', ServerKey.WORKER .. args.worker, 'unclosed', args.unclosed)
end
