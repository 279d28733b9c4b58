--@include gather
--@include tasks
-- A task's seen keys, in integer sets that linear hashing keeps under Redis's 512 members.
-- A bucket that waits for its split holds up to twice the average.
local AVERAGE_BUCKET = 180

local function bucket_key(task, number)
  return ('%s%s/%d'):format(DomainKey.SEEN, task.id, number)
end

-- 14 digits are exact in a Lua number; the whole key never becomes one.
local function spread(key) return key:sub(-14) + 0 end

-- {size, buckets, level: the greatest power of two up to `buckets`}
local function read_seen(task)
  local v = call('HMGET', task.key, 'seen', 'buckets')
  local seen = { size = tonumber(v[1]) or 0, buckets = tonumber(v[2]) or 1, level = 1 }
  while seen.level * 2 <= seen.buckets do seen.level = seen.level * 2 end
  task.seen = seen
  return seen
end

local function bucket_of(task, key)
  local seen = task.seen or read_seen(task)
  local number = spread(key) % (2 * seen.level)
  return bucket_key(task, number < seen.buckets and number or number - seen.level)
end

local function split_bucket(task, seen)
  local new, old, moving = seen.buckets, bucket_key(task, seen.buckets - seen.level), {}
  local keys = call('SMEMBERS', old)
  for i = 1, #keys do
    if spread(keys[i]) % (2 * seen.level) == new then moving[#moving + 1] = keys[i] end
  end
  send('SADD', bucket_key(task, new), moving)
  send('SREM', old, moving)
  count(task, 'buckets', 1)
  seen.buckets = new + 1
  if seen.buckets == 2 * seen.level then seen.level = seen.buckets end
end

-- A task that has seen nothing yet gets its buckets for so many keys at once, and needs no splits.
local function expect_seen(task, size)
  local seen, buckets = task.seen or read_seen(task), math.ceil(size / AVERAGE_BUCKET)
  if seen.size > 0 or buckets <= seen.buckets then return end
  call('HSET', task.key, 'buckets', buckets)
  read_seen(task)
end

-- True if the key is new.
local function mark_seen(task, key)
  if call('SADD', bucket_of(task, key), key) == 0 then return false end
  local seen = task.seen
  seen.size = seen.size + 1
  count(task, 'seen', 1)
  if seen.size > seen.buckets * AVERAGE_BUCKET then split_bucket(task, seen) end
  return true
end

-- As `mark_seen` for each key, but cheaper for many.
local function mark_all_seen(task, keys)
  local seen, start, is_new, added = task.seen or read_seen(task), DomainKey.SEEN .. task.id, {}, 0
  local buckets, level = seen.buckets, seen.level
  for i = 1, #keys do
    local key = keys[i]
    local number = spread(key) % (2 * level)
    if number >= buckets then number = number - level end
    local one = call('SADD', ('%s/%d'):format(start, number), key)
    is_new[i], added = one == 1, added + one
  end
  seen.size = seen.size + added
  count(task, 'seen', added)
  while seen.size > seen.buckets * AVERAGE_BUCKET do split_bucket(task, seen) end
  return is_new
end

local function forget_seen(task, key)
  local removed = call('SREM', bucket_of(task, key), key)
  task.seen.size = task.seen.size - removed
  count(task, 'seen', -removed)
end
