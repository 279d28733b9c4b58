#!lua flags=allow-oom,no-cluster
-- Notes the one entry that a worker is parsing, so that a crash blames no other.
-- In: {worker, entry}, where `entry` is '<token> <index>', or empty afterwards.
--@include base
if call('ZSCORE', 'spider:workers', args.worker) then
  call('HSET', 'spider:worker:' .. args.worker, 'parsing', args.entry)
end
