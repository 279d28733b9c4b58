#!lua flags=allow-oom,no-cluster
-- Adds an ended task's kinds of warning to the totals, once.
-- In: {id, fields: of the totals}
--@include base
local key = TaskKey.TASK .. args.id
if call('EXISTS', key) == 1 and call('HSETNX', key, 'warnings_counted', 1) == 1 then
  for _, field in ipairs(args.fields) do call('HINCRBY', TaskKey.TOTALS, field, 1) end
end
