#!lua flags=allow-oom,no-cluster
-- Counts links that tasks have left out, and that there is no room to note.
-- In: {counts: [[task, rule, how many]]}
--@include tasks
for _, row in ipairs(args.counts) do count(get_task(row[1]), Constant.UNNOTED .. row[2], row[3]) end
save_tasks()
