#!lua flags=allow-oom,no-cluster
-- Before an ended task is freed: of its secrets, only `kept` stays in its hash until that expires.
-- In: {id, kept?}
--@include base
local key = TaskKey.TASK .. args.id
if call('HEXISTS', key, 'options') == 0 then return end
call('HDEL', key, 'webhook')
if args.kept then call('HSET', key, 'kept_options', args.kept) end
