--@include crowd
-- Whose turn it is on a domain, and when.
local now_text = string.format('%d', now)

-- The two halves of field names such as `task:<id>`, `last:<connection>` and `busy:<connection>`.
local kinds, subjects = {}, {}

local function kind_of(field)
  local kind, subject = field:match('^(%a+):(.*)$')
  kinds[field], subjects[field] = kind or 'plain', subject
  return kinds[field]
end

local function by_rank(a, b) return a.rank < b.rank end

-- `batch` is the size of the next lease if there is no delay. The stored field `skim` is its
-- size if there is one: above 1 only while entries need no request, as when their site is given up.
-- `pool` is the domain's shared suffix, and `hold` the time at which a pause ends.
local function read_domain(name, connection)
  local key = domain_key(name)
  local stored = call('HGETALL', key)
  local domain = {
    name = name, key = key, connection = connection, delay = 0, connections = 1,
    known_crawl_delay = false, batch = '1', skim = '1', served = 0, last = 0, any_last = 0,
  }
  for i = 1, #stored, 2 do
    local field, value = stored[i], stored[i + 1]
    local kind = kinds[field] or kind_of(field)
    if kind == 'plain' then
      domain[field] = value
    elseif kind == 'task' then
      local task = get_task_to_serve(subjects[field])
      if task.active then
        domain[#domain + 1], task.rank = task, ranked(task, value)
      else
        call('HDEL', key, field)
      end
    elseif kind == 'last' then
      local last = value + 0
      if last > domain.any_last then domain.any_last = last end
      if subjects[field] == connection then domain.last = last end
    elseif kind == 'busy' then
      domain.any_busy, domain.busy = true, domain.busy or subjects[field] == connection
    end
  end
  if domain.trouble and tonumber(domain.trouble) < now then
    call('HDEL', key, 'trouble', 'reason', 'blocked')
    domain.trouble = nil
  end
  return domain
end

-- A domain as one of its connections sees it: its stored fields, its `delay`, and how many
-- `connections` it allows. As a list, it is its running tasks in serving order, but for a crowd.
-- `known_crawl_delay` is the stored Crawl-delay, kept in the lease. A release that reports the same
-- value then has less to write. It is false if the domain has a back-off or its leases have grown.
local function domain_to_serve(name, connection)
  local domain = read_domain(name, connection)
  if domain.crowd or #domain > MOST_IN_HASH then gather_crowd(domain) end
  local crawl_delay, connections = tonumber(domain.crawl_delay), math.huge
  local imposed = crawl_delay or 0
  if domain.backoff then imposed = math.max(imposed, domain.backoff) end
  domain.delay = imposed
  domain.known_crawl_delay = not domain.backoff and domain.skim == '1' and crawl_delay
  for turn = 1, #domain do
    local task = domain[turn]
    if task.delay > domain.delay then domain.delay = task.delay end
    if task.connections < connections then connections = task.connections end
  end
  if #domain > 1 and not domain.crowd then table.sort(domain, by_rank) end
  -- Until a page has been fetched, a Crawl-delay may still turn up.
  local failing = (domain.reason or '') ~= ''
  if imposed == 0 and crawl_delay and not failing and #domain > 0 then
    domain.connections = connections
  end
  return domain
end

-- The task whose turn it is, after `asked` others, of which `passed` have kept their place.
local function task_in_turn(domain, asked, passed)
  if domain.crowd then return next_in_crowd(domain, DomainKey.TURNS, passed) end
  return domain[asked + 1]
end

local function give_up_turn(domain, task)
  if domain.crowd then return leave_crowd(domain, task.id) end
  call('HDEL', domain.key, 'task:' .. task.id)
end

-- The connection is busy with this lease, and the task goes behind the others.
local function take_turn(domain, task, token)
  local served, busy = domain.served + 1, 'busy:' .. domain.connection
  local opened = 'opened:' .. domain.connection
  if domain.crowd then
    call('HSET', domain.key, busy, token, opened, now_text, 'served', served)
    call('ZADD', DomainKey.TURNS .. domain.name, ranked(task, served), task.id)
  else
    call('HSET', domain.key, busy, token, opened, now_text, 'served', served,
      'task:' .. task.id, served)
  end
end

-- When this connection may send its next request; nil while one too many is still busy.
local function ready_at(domain, restarted)
  if domain.connections == 1 and domain.any_busy then return nil end
  if domain.lent and tonumber(domain.lent) > now then return nil end -- to a subrequest
  local last, delay = domain.connections == 1 and domain.any_last or domain.last, domain.delay
  -- A restart may have lost the last leases, whose workers may still send requests.
  local after_restart = restarted + Constant.START_WINDOW_MS + delay
  return math.max(delay > 0 and last + delay or 0, after_restart, domain.hold or 0)
end
