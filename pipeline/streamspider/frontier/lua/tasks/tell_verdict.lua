#!lua flags=allow-oom,no-cluster
-- Adds an ended task's health to the stream of verdicts, and its warnings to the totals, once.
-- In: {id, health: as JSON, fields: of the totals}
--@include base
local KEPT_VERDICTS = 10000
local key = TaskKey.TASK .. args.id
if call('EXISTS', key) == 1 and call('HSETNX', key, 'verdict_told', 1) == 1 then
  call('XADD', TaskKey.VERDICTS, 'MAXLEN', '~', KEPT_VERDICTS, '*',
    'task', args.id, 'health', args.health)
  for _, field in ipairs(args.fields) do call('HINCRBY', TaskKey.TOTALS, field, 1) end
end
