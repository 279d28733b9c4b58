-- The clock, in whole milliseconds, and the script's one JSON argument.
local call = redis.call
local time = call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local args = cjson.decode(ARGV[1])

local function read_hash(key)
  local flat, hash = call('HGETALL', key), {}
  for i = 1, #flat, 2 do hash[flat[i]] = flat[i + 1] end
  return hash
end

local function write_hash(key, hash)
  for field, value in pairs(hash) do call('HSET', key, field, value) end
end

-- Keeps what could not be taken, with the reason, for the user to look at.
local function set_aside(source, reason, content)
  call('XADD', ServerKey.REJECTED, 'MAXLEN', '~', 10000, '*',
    'source', source, 'reason', reason, 'content', content)
end
