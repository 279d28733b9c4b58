#!lua flags=allow-oom,no-cluster
-- Moves the cold ends of a task's long lists to a staging area, from where they go to SQL.
-- Nothing leaves Redis here. Chunks still staged by an earlier call are returned first.
-- In: {task, cursor, keep, prefix}   Out: {cursor, [[chunk, task, entries]]}
--@include lists
--@include tasks
local CHUNK, CHUNK_BYTES, MOST_CHUNKS = 1000, 100000, 4
local cursor = args.cursor

local function stage(task, domain, priority, room)
  local list = list_key(task.id, domain, priority)
  if call('TYPE', list).ok ~= 'list' then return room end
  while room > 0 and call('LLEN', list) >= 2 * args.keep do
    local most = math.min(CHUNK, math.ceil(CHUNK_BYTES / (#call('LINDEX', list, -1) + 1)))
    local size = math.min(most, call('LLEN', list) - args.keep)
    local chunk = args.prefix .. call('HLEN', DomainKey.STAGED)
    call('RPUSH', DomainKey.STAGED_CHUNK .. chunk, unpack(call('LRANGE', list, -size, -1)))
    call('LTRIM', list, 0, -size - 1)
    call('HSET', DomainKey.STAGED, chunk, task.id .. ' ' .. domain .. ' ' .. priority)
    call('HSET', task.key, 'has_spilled', 1)
    room = room - math.max(size / most, 0.1)
  end
  return room
end

local task = get_task(args.task)
if call('EXISTS', DomainKey.STAGED) == 0 then
  local page = task.open and call('HSCAN', DomainKey.TASK_DOMAINS .. task.id, cursor, 'COUNT', 200)
    or { '0', {} }
  local room = MOST_CHUNKS
  for i = 1, #page[2], 2 do
    room = stage(task, page[2][i], HIGH, stage(task, page[2][i], LOW, room))
  end
  -- A page of domains is walked again until it has nothing more to give.
  if room > 0 then cursor = page[1] end
end

local chunks = {}
for chunk, place in pairs(read_hash(DomainKey.STAGED)) do
  local entries = call('LRANGE', DomainKey.STAGED_CHUNK .. chunk, 0, -1)
  chunks[#chunks + 1] = { chunk, place:match('^%S+'), entries }
end
return { cursor, chunks }
