#!lua flags=allow-oom,no-cluster
-- Moves the oldest message of the inbox to a key of its own, with an id for a task that has
-- none. It stays there until `done` names that id, so a crash in between only repeats a
-- harmless submission. With `reason`, the finished message is set aside.
-- In: {id, done?, reason?}   Out: {id, message}, or nil.
--@include base
local taken = call('HGET', TaskKey.INBOX_TAKEN, 'id')
local function taken_message() return call('HGET', TaskKey.INBOX_TAKEN, 'message') end
if taken and taken ~= args.done then return { taken, taken_message() } end
if taken then
  if args.reason then set_aside(TaskKey.INBOX, args.reason, taken_message()) end
  call('UNLINK', TaskKey.INBOX_TAKEN)
end
local message = call('TYPE', TaskKey.INBOX).ok == 'list' and call('RPOP', TaskKey.INBOX)
if not message then return nil end
call('HSET', TaskKey.INBOX_TAKEN, 'id', args.id, 'message', message)
return { args.id, message }
