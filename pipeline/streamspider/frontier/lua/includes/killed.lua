--@include base
-- After one of its workers is killed, perhaps for its memory, a job's workers hold fewer leases.
local RECOVERY, LEAST_LEASES = 60 * 1000, 4

-- The limit doubles in each RECOVERY. Also returns when it was last lowered.
local function lease_limit(job, concurrency)
  local killed = call('HMGET', ServerKey.KILLED .. job, 'limit', 'at')
  if not killed[1] then return concurrency, 0 end
  local limit = math.floor(killed[1] * 2 ^ (math.max(now - killed[2], 0) / RECOVERY))
  return math.min(limit, concurrency), tonumber(killed[2])
end

local function note_killed(worker)
  local job, concurrency = unpack(call('HMGET', ServerKey.WORKER .. worker, 'job', 'concurrency'))
  local held = call('SCARD', DomainKey.HELD .. worker)
  if held == 0 or not concurrency then return end
  local limit, lowered = lease_limit(job, tonumber(concurrency))
  -- Workers that died together count once.
  if tonumber(call('ZSCORE', ServerKey.WORKERS, worker)) <= lowered then return end
  limit = math.floor(math.max(math.min(held, limit) / 2, limit / 8, LEAST_LEASES))
  call('HSET', ServerKey.KILLED .. job, 'limit', limit, 'at', now)
  call('PEXPIRE', ServerKey.KILLED .. job, 12 * RECOVERY)
end
