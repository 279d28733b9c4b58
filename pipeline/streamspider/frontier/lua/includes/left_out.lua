--@include seen
-- The links that a task has left out: a hash from each one's key to "<rule> <more>".

local function left_out_key(task) return DomainKey.LEFT_OUT .. task.id end

-- Notes those that are neither queued nor noted yet. Returns 1 if there was no room for some.
local function note_left_out(task, links)
  local field, key = Constant.NOTED .. links.rule, left_out_key(task)
  local room, unnoted = links.most - (call('HGET', task.key, field) or 0), 0
  for i, link in ipairs(links.keys) do
    if call('SISMEMBER', bucket_of(task, link), link) == 0 then
      if room <= 0 then
        unnoted = unnoted + 1 - call('HEXISTS', key, link)
      elseif call('HSETNX', key, link, links.notes[i]) == 1 then
        room = room - 1
        count(task, field, 1)
      end
    end
  end
  count(task, Constant.UNNOTED .. links.rule, unnoted)
  return math.min(unnoted, 1)
end

local function has_left_out(task)
  if task.has_left_out == nil then task.has_left_out = call('EXISTS', left_out_key(task)) == 1 end
  return task.has_left_out
end

-- These keys are queued after all, as when another page links to one without nofollow.
local function take_back(task, keys)
  for from = 1, #keys, MOST_WORDS do
    local to = math.min(from + MOST_WORDS - 1, #keys)
    local notes = call('HMGET', left_out_key(task), unpack(keys, from, to))
    for i = 1, #notes do
      if notes[i] then
        call('HDEL', left_out_key(task), keys[from + i - 1])
        count(task, Constant.NOTED .. notes[i]:match('^%S+'), -1)
      end
    end
  end
end
