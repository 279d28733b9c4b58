#!lua flags=allow-oom,no-cluster
-- A long-lived job publishes its spiders, and gives the task `default` its options.
-- In: {spiders, fields}
--@include lifecycle
local key = TaskKey.TASK .. Constant.DEFAULT_TASK
call('HSET', ServerKey.STATE, 'spiders', cjson.encode(args.spiders))
if call('EXISTS', key) == 0 then
  call('HSET', key, 'state', 'running', 'submitted', now, 'started', now, 'buckets', 1)
  call('ZADD', TaskKey.TASKS, 0, Constant.DEFAULT_TASK)
end
call('HDEL', key, 'max_pages', 'background', 'webhook')
write_hash(key, args.fields)
new_version(key)
