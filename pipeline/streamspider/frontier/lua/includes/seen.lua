--@include tasks
-- A task's seen keys, in integer sets that linear hashing keeps under Redis's 512 members.
-- A bucket that waits for its split holds up to twice the average.
local AVERAGE_BUCKET = 180

local function bucket_key(task, number) return 'spider:seen:' .. task.id .. '/' .. number end

-- 14 digits are exact in a Lua number; the whole key never becomes one.
local function spread(key) return tonumber(key:sub(-14)) end

local function level_of(task)
  if not task.level then
    task.level = 1
    while task.level * 2 <= task.buckets do task.level = task.level * 2 end
  end
  return task.level
end

local function bucket_of(task, key)
  local level, hash = level_of(task), spread(key)
  local number = hash % (2 * level)
  return bucket_key(task, number < task.buckets and number or hash % level)
end

local function split_bucket(task)
  local level, new = level_of(task), task.buckets
  local old, moving = bucket_key(task, new - level), {}
  for _, key in ipairs(call('SMEMBERS', old)) do
    if spread(key) % (2 * level) == new then moving[#moving + 1] = key end
  end
  if #moving > 0 then
    call('SADD', bucket_key(task, new), unpack(moving))
    call('SREM', old, unpack(moving))
  end
  count(task, 'buckets', 1)
  task.buckets, task.level = new + 1, nil
end

-- True if the key is new.
local function mark_seen(task, key)
  if call('SADD', bucket_of(task, key), key) == 0 then return false end
  task.seen = task.seen + 1
  count(task, 'seen', 1)
  if task.seen > task.buckets * AVERAGE_BUCKET then split_bucket(task) end
  return true
end
