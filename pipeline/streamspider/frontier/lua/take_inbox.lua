#!lua flags=allow-oom,no-cluster
-- Moves the oldest message of `spider:inbox` to `spider:taken`, with an id for a task that has
-- none. It stays there until `done` names that id, so a crash in between only repeats a
-- harmless submission. With `reason`, the finished message is set aside.
-- In: {id, done?, reason?}   Out: {id, message}, or nil.
--@include base
local taken = call('HGET', 'spider:taken', 'id')
local function taken_message() return call('HGET', 'spider:taken', 'message') end
if taken and taken ~= args.done then return { taken, taken_message() } end
if taken then
  if args.reason then set_aside('spider:inbox', args.reason, taken_message()) end
  call('UNLINK', 'spider:taken')
end
local message = call('TYPE', 'spider:inbox').ok == 'list' and call('RPOP', 'spider:inbox')
if not message then return nil end
call('HSET', 'spider:taken', 'id', args.id, 'message', message)
return { args.id, message }
