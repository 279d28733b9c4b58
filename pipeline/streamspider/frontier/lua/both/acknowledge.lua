#!lua flags=allow-oom,no-cluster
-- Settles leased entries whose results are stored, and releases leases that have ended.
-- A stale token, or an entry already settled, changes nothing.
-- In: {reports: rows of (token, how many outcomes, whether it releases, and of the release:
--               ended_ago, origin, its crawl_delay, the rarer fields),
--      outcomes: rows of (the entry's number, its tally's number, page key to log, why it is
--               rejected, follow-ups), in the same order,
--      tallies: [{stage, counts}]}   What a row lacks is false. Times are milliseconds.
--@include admit
--@include page_log
--@include release
--@include restarts
local MOST_BATCH, MOST_WITHOUT_REQUEST = 32, 256
local TROUBLE_TTL = 3600 * 1000
-- If a redirect of robots.txt is not followed by then, another lease starts over.
local REDIRECT_WAIT = 120 * 1000
local REPORT_ROW, OUTCOME_ROW, NOTHING = 7, 5, {}
local totals = { fetched = 0, failed = 0, items = 0 }
local restarted = last_restart(true)

-- Pages that count alike are counted together, by `count_tallies`.
local function add_tally(task, lease, number)
  local tally = args.tallies[number]
  tally.uses = tally.uses or {}
  tally.uses[task] = (tally.uses[task] or 0) + 1
  if lease.by_hand then
    task.has_fetched = true
  else
    count(task, 'leased', -1)
    count_pending(task, tally.stage, -1)
  end
end

local function count_tallies()
  for _, tally in ipairs(args.tallies) do
    for task, uses in pairs(tally.uses or NOTHING) do
      task.has_fetched = task.has_fetched or (tally.counts.fetched or 0) > 0
      task.has_settled = task.has_settled or next(tally.counts) ~= nil
      for name, amount in pairs(tally.counts) do
        count(task, name, amount * uses)
        if totals[name] and amount > 0 then totals[name] = totals[name] + amount * uses end
      end
    end
  end
end

-- The times by which a task is found to be stuck.
local function save_activity()
  for _, task in pairs(tasks) do
    if task.counting and (task.has_fetched or task.has_settled) then
      call('HSET', task.key, task.has_fetched and 'active' or 'settled', now)
    end
  end
end

-- Settles the rows from `first` to `last`. Returns their follow-ups, if there are any.
local function settle(task, lease, first, last, stays_open)
  local follow_ups, indexes = nil, ''
  for row = first, last do
    local index, tally, log, rejected, more =
      unpack(args.outcomes, (row - 1) * OUTCOME_ROW + 1, row * OUTCOME_ROW)
    if not lease[index] and index >= 1 and index <= lease.size then
      lease[index], lease.left = true, lease.left - 1
      if stays_open then indexes = indexes .. pack_index(index) end
      add_tally(task, lease, tally)
      if log then log_page(task, log) end
      if rejected then
        local source = lease.domain == '' and TaskKey.PUSHED_URLS or lease.domain
        set_aside(source, rejected, entry_of(lease, index))
      end
      if more then follow_ups = append(follow_ups or {}, more) end
    end
  end
  if indexes ~= '' then call('APPEND', lease.key, indexes) end
  return follow_ups
end

-- URLs that users pushed without a domain keep their order; all else goes first.
local function admit_all(task, lease, follow_ups)
  local from, to, step, command = #follow_ups, 1, -1, 'LPUSH'
  if lease.domain == '' then from, to, step, command = 1, #follow_ups, 1, 'RPUSH' end
  for index = from, to, step do admit(task, follow_ups[index], command) end
end

local function save_origin(origin, trusted)
  local key = DomainKey.ORIGIN .. origin.name
  call('HDEL', key, 'claim', 'hop_until')
  if origin.robots then call('HSET', key, 'robots', origin.robots, 'read_at', now) end
  if origin.redirected and trusted then call('HSET', key, 'hop_until', now + REDIRECT_WAIT) end
  if origin.health == '' then
    call('HDEL', key, 'health')
  elseif origin.health then
    call('HSET', key, 'health', origin.health)
  end
  call('PEXPIRE', key, Constant.ORIGIN_TTL_MS)
end

local function save_trouble(key, domain, release)
  local trouble = release.trouble
  if release.error then
    -- It stands until a later response ends, so a success has nothing to clear.
    call('HSET', key, 'error', release.error, 'error_at', now + 1)
    call('ZADD', DomainKey.FAILING, now + (release.pause or 0) + TROUBLE_TTL, domain)
  end
  if trouble then
    -- Workers read an origin's health only until then, so it must outlast any Retry-After.
    local ends = math.max(now + trouble.lasts + TROUBLE_TTL, call('HGET', key, 'trouble') or 0)
    call('HSET', key, 'trouble', ends, 'reason', trouble.reason,
      'blocked', trouble.blocked and 1 or 0, 'origin', trouble.origin,
      'probe_at', trouble.probe_at, 'given_up', trouble.given_up and 1 or 0)
    if trouble.reason ~= '' then call('ZADD', DomainKey.TROUBLED, ends, domain) end
  elseif release.recovered then
    call('HDEL', key, 'reason', 'blocked')
    call('ZREM', DomainKey.TROUBLED, domain)
  end
end

-- The domain keeps the longest Crawl-delay of its origins; only that origin can shorten it.
local function save_crawl_delay(key, origin, crawl_delay)
  local v = call('HMGET', key, 'crawl_delay', 'slowest')
  local known = tonumber(v[1] or -1)
  if crawl_delay > known or (crawl_delay < known and v[2] == origin) then
    call('HSET', key, 'crawl_delay', crawl_delay, 'slowest', origin)
  end
end

local function hold_until(key, time)
  call('HSET', key, 'hold', math.max(time, call('HGET', key, 'hold') or 0))
end

-- Others have used the domain since this lease left it, so it may only slow the domain down.
local function save_late_trouble(lease, release)
  local key = domain_key(lease.domain)
  save_trouble(key, lease.domain, release)
  hold_until(key, now + (release.pause or 0))
  if (release.backoff or 0) > tonumber(call('HGET', key, 'backoff') or 0) then
    call('HSET', key, 'backoff', release.backoff)
  end
end

-- Returns the earliest time at which the domain may be due. The lease script finds the true one.
local function save_domain(task, lease, ended_ago, origin, crawl_delay, release)
  local key, size, returned = domain_key(lease.domain), lease.size, lease.left
  save_trouble(key, lease.domain, release)
  if release.cookies and task.open then
    call('HSET', DomainKey.COOKIES .. task.id, lease.domain, release.cookies)
  end
  if not ended_ago then
    -- Entries that need no request, such as a dead site's, are taken in growing batches.
    local all_settled = returned == 0 and not lease.by_hand
    local batch = all_settled and math.min(2 * size, MOST_WITHOUT_REQUEST) or 1
    call('HSET', key, 'skim', batch, 'batch', batch)
    return now + (release.pause or 0)
  end
  local last, delay = now - ended_ago, lease.delay
  local unchanged = crawl_delay == lease.known_crawl_delay
  if unchanged and delay > 0 then
    call('HSET', key, 'last:' .. lease.connection, last)
  else
    local batch = returned > 0 and math.max(size - returned, 1) or math.min(4 * size, MOST_BATCH)
    call('HSET', key, 'last:' .. lease.connection, last, 'batch', batch, 'skim', 1)
  end
  if crawl_delay and not unchanged then save_crawl_delay(key, origin, crawl_delay) end
  if release.backoff then
    delay = math.min(delay, release.backoff)
    if release.backoff > 0 then
      call('HSET', key, 'backoff', release.backoff)
    else
      call('HDEL', key, 'backoff')
    end
  end
  if release.pause then hold_until(key, last + release.pause) end
  return delay > 0 and last + delay or now
end

local reports, tokens, settled_before = args.reports, {}, 0
for at = 1, #reports, REPORT_ROW do tokens[#tokens + 1] = reports[at] end
local leases = read_leases(tokens)

for at = 1, #reports, REPORT_ROW do
  local token, size, ends, ended_ago, origin, crawl_delay, release =
    unpack(reports, at, at + REPORT_ROW - 1)
  local lease = leases[token]
  if lease then
    -- A restart may have lost the links of these pages, so their entries go back instead.
    local task, trusted = get_task(lease.task), lease.restarted == restarted
    local follow_ups = trusted
      and settle(task, lease, settled_before + 1, settled_before + size, not ends)
    if release and release.early then
      if holds_domain(lease) then
        leave_domain(lease, save_domain(task, lease, ended_ago, origin, crawl_delay, release))
        lease.has_left = true
        call('APPEND', lease.key, pack_index(LEFT_DOMAIN))
      end
    elseif ends then
      release, leases[token] = release or NOTHING, false
      return_entries(lease)
      if release.failed_tries then
        call('HINCRBY', TaskKey.TOTALS, 'failed_tries', release.failed_tries)
      end
      for i = 1, #(release.origins or NOTHING) do save_origin(release.origins[i], trusted) end
      if lease.has_left and release.trouble then save_late_trouble(lease, release) end
      close_lease(lease, holds_domain(lease)
        and save_domain(task, lease, ended_ago, origin, crawl_delay, release))
    end
    if follow_ups and task.open then admit_all(task, lease, follow_ups) end
  end
  settled_before = settled_before + size
end

count_tallies()
save_activity()
save_releases()
save_log()
for name, amount in pairs(totals) do
  if amount > 0 then call('HINCRBY', TaskKey.TOTALS, name, amount) end
end
