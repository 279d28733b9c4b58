#!lua flags=allow-oom,no-cluster
-- Adds one to a count of `--render auto`. A full hash takes no new field, and all of it is
-- forgotten a fixed time after the first.
-- In: {owner, field, most: fields, seconds}
--@include base
local key = TaskKey.LESSONS .. args.owner
if call('HLEN', key) >= args.most and call('HEXISTS', key, args.field) == 0 then return end
call('HINCRBY', key, args.field, 1)
call('EXPIRE', key, args.seconds, 'NX')
