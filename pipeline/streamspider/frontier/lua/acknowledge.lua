#!lua flags=allow-oom,no-cluster
-- Settles leased entries whose results are stored, and releases leases that have ended.
-- A stale token, or an entry already settled, changes nothing.
-- In: {reports: rows of (token, how many entries it settles, whether it releases, and of the
--               release: ended_ago, any success, origin, crawl_delay, its other fields),
--      settled: rows of (index, number of its tally, log, junk, pushes), in the same order,
--      tallies: [{stage, counts}]}   What a row lacks is false.
--@include admit
--@include release
local MOST_BATCH, MOST_SKIM = 32, 256
local ORIGIN_TTL, TROUBLE_TTL = 86400 * 1000, 3600 * 1000
local REPORT_ROW, SETTLED_ROW, NOTHING = 8, 5, {}
local totals, logged = { fetched = 0, failed = 0, items = 0 }, nil
local era = tonumber(call('HGET', 'spider:state', 'restarted') or 0)

local function log_page(task, key)
  logged = (logged or tonumber(call('HGET', 'spider:state', 'logged') or 0)) + 1
  call('XADD', 'spider:log', '*', 'n', logged, 'task', task.id, 'key', key)
end

-- Pages that count alike are counted together, by `count_tallies`.
local function add_tally(task, lease, number)
  local tally = args.tallies[number]
  tally.uses = tally.uses or {}
  tally.uses[task] = (tally.uses[task] or 0) + 1
  if not lease.raw then
    count(task, 'leased', -1)
    count_pending(task, tally.stage, -1)
  end
end

local function count_tallies()
  for _, tally in ipairs(args.tallies) do
    for task, uses in pairs(tally.uses or NOTHING) do
      for name, amount in pairs(tally.counts) do
        count(task, name, amount * uses)
        if totals[name] and amount > 0 then totals[name] = totals[name] + amount * uses end
      end
    end
  end
end

-- Settles the rows from `first` to `last`. Returns their pushes, if there are any.
local function settle(task, lease, first, last, stays_open)
  local pushes, indexes = nil, ''
  for row = first, last do
    local index, tally, log, junk, more =
      unpack(args.settled, (row - 1) * SETTLED_ROW + 1, row * SETTLED_ROW)
    if not lease[index] and index >= 1 and index <= lease.size then
      lease[index], lease.left = true, lease.left - 1
      if stays_open then indexes = indexes .. pack_index(index) end
      add_tally(task, lease, tally)
      if log then log_page(task, log) end
      if junk then
        local source = lease.domain == '' and 'spider:seeds' or lease.domain
        set_aside(source, junk, entry_of(lease, index))
      end
      if more then pushes = append(pushes or {}, more) end
    end
  end
  if indexes ~= '' then call('APPEND', lease.key, indexes) end
  return pushes
end

-- URLs from `spider:seeds` keep their order; all else goes first.
local function admit_all(task, lease, pushes)
  local from, to, step, command = #pushes, 1, -1, 'LPUSH'
  if lease.domain == '' then from, to, step, command = 1, #pushes, 1, 'RPUSH' end
  for index = from, to, step do admit(task, pushes[index], command) end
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
local function next_backoff(key, lease, backoff, success, release)
  if release.backoff_cap then
    backoff = math.min(math.max(2 * lease.gap, release.backoff_floor), release.backoff_cap)
  elseif success then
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

-- Saves the Crawl-delay and the back-off. Returns the gap that follows this lease.
local function save_pace(key, lease, success, origin, delay, release)
  local v = call('HMGET', key, 'crawl_delay', 'slowest', 'backoff')
  -- The domain keeps the longest Crawl-delay of its origins; only that origin can shorten it.
  local known = tonumber(v[1] or -1)
  if delay and (delay > known or (delay < known and v[2] == origin)) then
    call('HSET', key, 'crawl_delay', delay, 'slowest', origin)
  end
  if not v[3] and not release.backoff_cap then return lease.gap end
  return math.min(lease.gap, next_backoff(key, lease, tonumber(v[3] or 0), success, release))
end

-- Returns when the domain is next due: one gap after the last response ended.
local function save_domain(task, lease, ended_ago, success, origin, delay, release)
  local key, size, returned = domain_key(lease.domain), lease.size, lease.left
  save_trouble(key, lease.domain, release)
  if release.cookies and task.open then
    call('HSET', 'spider:cookies:' .. task.id, lease.domain, release.cookies)
  end
  if not ended_ago then
    -- Entries that need no request, such as a dead site's, are taken in growing batches.
    local skim = returned == 0 and not lease.raw and math.min(2 * size, MOST_SKIM) or 1
    call('HSET', key, 'skim', skim, 'batch', skim)
    return now + (release.pause or 0)
  end
  local last, gap = now - ended_ago, lease.gap
  -- Another lane may have slowed the domain since; not looking can only leave it slower.
  local as_before = delay == lease.steady and not release.backoff_cap
  if as_before and gap > 0 then
    call('HSET', key, 'last:' .. lease.lane, last)
  else
    local batch = returned > 0 and math.max(size - returned, 1) or math.min(4 * size, MOST_BATCH)
    call('HSET', key, 'last:' .. lease.lane, last, 'batch', batch, 'skim', 1)
  end
  if not as_before then gap = save_pace(key, lease, success, origin, delay, release) end
  if release.hold then
    call('HSET', key, 'hold', math.max(last + release.hold, call('HGET', key, 'hold') or 0))
  end
  return gap > 0 and last + gap or now
end

local reports, tokens, settled_before = args.reports, {}, 0
for at = 1, #reports, REPORT_ROW do tokens[#tokens + 1] = reports[at] end
local leases = read_leases(tokens)

for at = 1, #reports, REPORT_ROW do
  local token, size, ends, ended_ago, success, origin, delay, release =
    unpack(reports, at, at + REPORT_ROW - 1)
  local lease = leases[token]
  if lease then
    -- A restart may have lost the links of these pages, so their entries go back instead.
    local task, trusted = get_task(lease.task), lease.era == era
    local pushes = trusted
      and settle(task, lease, settled_before + 1, settled_before + size, not ends)
    if ends then
      release, leases[token] = release or NOTHING, false
      return_entries(lease)
      for i = 1, #(release.origins or NOTHING) do save_origin(release.origins[i], trusted) end
      close_lease(lease, lease.domain ~= ''
        and save_domain(task, lease, ended_ago, success, origin, delay, release))
    end
    if pushes and task.open then admit_all(task, lease, pushes) end
  end
  settled_before = settled_before + size
end

count_tallies()
save_releases()
if logged then call('HSET', 'spider:state', 'logged', logged) end
for name, amount in pairs(totals) do
  if amount > 0 then call('HINCRBY', 'spider:totals', name, amount) end
end
