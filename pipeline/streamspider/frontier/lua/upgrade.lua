#!lua flags=allow-oom,no-cluster
-- Records today's format in place of the older one, so that older releases refuse this Redis.
-- In: {silence}   Out: 0 if their workers are still at work, and nothing was changed.
--@include base
if call('GET', ServerKey.FORMAT) ~= Constant.OLDER_FORMAT then return 1 end
if call('ZCOUNT', ServerKey.WORKERS, now - args.silence, '+inf') > 0 then return 0 end
call('SET', ServerKey.FORMAT, Constant.FORMAT)
return 1
