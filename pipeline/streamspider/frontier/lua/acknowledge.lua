#!lua flags=allow-oom,no-cluster
-- Settles leased entries whose results are stored, and releases leases that have ended.
-- A stale token, or an entry already settled, changes nothing.
-- In: {worker, reports: [{token, settled: [{index, stage, counts, log?, junk?, pushes?}],
--      release?}]}
--@include admit
--@include release
--@include lifecycle
local MOST_BATCH, MOST_SKIM = 32, 256
local ORIGIN_TTL, TROUBLE_TTL = 86400 * 1000, 3600 * 1000
local totals, logged = { fetched = 0, failed = 0, items = 0 }, nil
local era = tonumber(call('HGET', 'spider:state', 'restarted') or 0)

local function log_page(task, key)
  logged = (logged or tonumber(call('HGET', 'spider:state', 'logged') or 0)) + 1
  call('XADD', 'spider:log', '*', 'n', logged, 'task', task.id, 'key', key)
end

local function settle(task, lease, settled, pushes)
  local field = tostring(settled.index)
  if not lease[field] then return end
  if settled.junk then
    local source = lease.domain == '' and 'spider:seeds' or lease.domain
    set_aside(source, settled.junk, lease[field])
  end
  lease[field] = nil
  if not lease.raw then
    count(task, 'leased', -1)
    count_pending(task, settled.stage, -1)
  end
  for name, amount in pairs(settled.counts) do
    count(task, name, amount)
    if totals[name] and amount > 0 then totals[name] = totals[name] + amount end
  end
  if settled.log then log_page(task, settled.log) end
  for _, push in ipairs(settled.pushes or {}) do pushes[#pushes + 1] = push end
  return field
end

local function save_origin(origin, trusted)
  local key = 'spider:origin:' .. origin.name
  call('HDEL', key, 'claim', 'hop_until')
  if origin.robots then call('HSET', key, 'robots', origin.robots, 'read_at', now) end
  if origin.hop_wait and trusted then call('HSET', key, 'hop_until', now + origin.hop_wait) end
  if origin.health == '' then
    call('HDEL', key, 'health')
  elseif origin.health then
    call('HSET', key, 'health', origin.health)
  end
  call('PEXPIRE', key, ORIGIN_TTL)
end

-- Back-off doubles with each 429 or 503, and fades by a fifth with each success.
local function next_backoff(key, lease, release)
  local backoff = tonumber(call('HGET', key, 'backoff') or 0)
  if release.backoff_cap then
    backoff = math.min(math.max(2 * lease.gap, release.backoff_floor), release.backoff_cap)
  elseif release.successes > 0 then
    backoff = math.floor(backoff * 0.8)
  end
  if backoff >= 50 then call('HSET', key, 'backoff', backoff) else call('HDEL', key, 'backoff') end
  return backoff
end

local function save_trouble(key, domain, release)
  if release.reason then
    -- Workers read an origin's health only until then, so it must outlast any Retry-After.
    local ends = math.max(now + (release.barred or 0) + TROUBLE_TTL,
      tonumber(call('HGET', key, 'trouble') or 0))
    call('HSET', key, 'trouble', ends, 'reason', release.reason,
      'blocked', release.blocked and 1 or 0)
    if release.reason ~= '' then call('ZADD', 'spider:troubled', ends, domain) end
  elseif release.recovered then
    call('HDEL', key, 'reason', 'blocked')
    call('ZREM', 'spider:troubled', domain)
  end
end

-- Returns when the domain is next due: one gap after the last response ended.
local function save_domain(task, lease, release, returned)
  local key, size = domain_key(lease.domain), tonumber(lease.size)
  save_trouble(key, lease.domain, release)
  if release.cookies and task.open then
    call('HSET', 'spider:cookies:' .. task.id, lease.domain, release.cookies)
  end
  if not release.ended_ago then
    -- Entries that need no request, such as a dead site's, are taken in growing batches.
    local skim = returned == 0 and not lease.raw and math.min(2 * size, MOST_SKIM) or 1
    call('HSET', key, 'skim', skim, 'batch', skim)
    return now + (release.pause or 0)
  end
  local last = now - release.ended_ago
  local batch = returned > 0 and math.max(size - returned, 1) or math.min(4 * size, MOST_BATCH)
  call('HSET', key, 'last:' .. lease.lane, last, 'batch', batch, 'skim', 1)
  local v = call('HMGET', key, 'crawl_delay', 'slowest', 'backoff', 'hold')
  -- The domain keeps the longest Crawl-delay of its origins; only that origin can shorten it.
  local delay, known = release.crawl_delay, tonumber(v[1] or -1)
  if delay and (delay > known or (delay < known and v[2] == release.origin)) then
    call('HSET', key, 'crawl_delay', delay, 'slowest', release.origin)
  end
  if release.hold then
    call('HSET', key, 'hold', math.max(last + release.hold, tonumber(v[4] or 0)))
  end
  local gap = tonumber(lease.gap)
  if v[3] or release.backoff_cap then gap = math.min(gap, next_backoff(key, lease, release)) end
  return gap > 0 and last + gap or now
end

for _, report in ipairs(args.reports) do
  local key = 'spider:lease:' .. report.token
  local lease = read_hash(key)
  if lease.task then
    local task, pushes, fields, release = get_task(lease.task), {}, {}, report.release
    -- A restart may have lost the links of these pages, so their entries go back instead.
    local trusted = tonumber(lease.era or 0) == era
    for _, settled in ipairs(trusted and report.settled or {}) do
      fields[#fields + 1] = settle(task, lease, settled, pushes)
    end
    if release then
      local returned = return_entries(lease)
      for _, origin in ipairs(release.origins) do save_origin(origin, trusted) end
      local due = lease.domain ~= '' and save_domain(task, lease, release, returned)
      close_lease(report.token, lease, due)
    elseif #fields > 0 then
      call('HDEL', key, unpack(fields))
    end
    -- URLs from `spider:seeds` keep their order; all else goes first.
    local from, to, step, command = #pushes, 1, -1, 'LPUSH'
    if lease.domain == '' then from, to, step, command = 1, #pushes, 1, 'RPUSH' end
    for index = from, to, step do
      if task.open then admit(task, pushes[index], command) end
    end
  end
end

save_tasks()
for id in pairs(tasks) do settle_task(id) end
if logged then call('HSET', 'spider:state', 'logged', logged) end
for name, amount in pairs(totals) do
  if amount > 0 then call('HINCRBY', 'spider:totals', name, amount) end
end
