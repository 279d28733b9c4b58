#!lua flags=allow-oom,no-cluster
-- Takes back expired leases and those of silent workers, counting a crash on each entry.
-- With `job`, takes back all of that stopped job's leases instead, and counts nothing.
-- In: {silence, job?}   Out: 1 if there may be more to do.
--@include killed
--@include release
local MARK, room = Constant.ENTRY_MARK, 100

local function reclaim(token)
  local parsing = call('HGET', ServerKey.WORKER .. worker_of(token), 'parsing')
  room = room - 1
  revoke(token, not args.job and function(index, entry)
    local depth, crashes, kills, rest = entry:match('^' .. MARK .. ' (%d+) (%d+) (%d+) (.*)$')
    if not depth then return entry end
    if parsing == token .. ' ' .. index then kills = kills + 1 end
    return table.concat({ MARK, depth, crashes + 1, kills, rest }, ' ')
  end)
end

local function dismiss(worker)
  local held = DomainKey.HELD .. worker
  for _, token in ipairs(call('SRANDMEMBER', held, room)) do
    reclaim(token)
    call('SREM', held, token)
  end
  if call('EXISTS', held) == 0 then
    call('DEL', ServerKey.WORKER .. worker)
    call('ZREM', ServerKey.WORKERS, worker)
  end
end

if args.job then
  for _, worker in ipairs(call('ZRANGE', ServerKey.WORKERS, 0, -1)) do
    if call('HGET', ServerKey.WORKER .. worker, 'job') == args.job then dismiss(worker) end
  end
elseif now >= tonumber(call('HGET', ServerKey.STATE, 'calm') or 0) then
  for _, worker in ipairs(call('ZRANGE', ServerKey.WORKERS, 0, now - args.silence, 'BYSCORE')) do
    note_killed(worker)
    dismiss(worker)
  end
  for _, token in ipairs(call('ZRANGE', DomainKey.LEASES, 0, now, 'BYSCORE', 'LIMIT', 0, room)) do
    reclaim(token)
  end
end
save_releases()
return room == 0 and 1 or 0
