#!lua flags=no-writes,no-cluster
-- In: {task, key}   Out: 1 if the task has admitted this request.
--@include seen
return call('SISMEMBER', bucket_of(get_task(args.task), args.key), args.key)
