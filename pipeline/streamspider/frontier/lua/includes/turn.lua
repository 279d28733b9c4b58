--@include enqueue
-- Whose turn it is on a domain, and when.

local START_WINDOW = 1500 -- a worker starts no request later than this after its lease
local kinds, subjects = {}, {} -- of the fields `task:<id>`, `last:<lane>` and `busy:<lane>`

local function kind_of(field)
  local kind, subject = field:match('^(%a+):(.*)$')
  kinds[field], subjects[field] = kind or 'plain', subject
  return kinds[field]
end

local function by_rank(a, b) return a.rank < b.rank end

local function read_domain(name, lane)
  local key = domain_key(name)
  local stored = call('HGETALL', key)
  local domain = {
    name = name, key = key, lane = lane, gap = 0, lanes = 1, steady = false,
    batch = '1', skim = '1', served = 0, last = 0, any_last = 0,
  }
  for i = 1, #stored, 2 do
    local field, value = stored[i], stored[i + 1]
    local kind = kinds[field] or kind_of(field)
    if kind == 'plain' then
      domain[field] = value
    elseif kind == 'task' then
      local task = get_task_to_serve(subjects[field])
      if task.active then
        domain[#domain + 1], task.rank = task, value + (task.background and 1e14 or 0)
      else
        call('HDEL', key, field)
      end
    elseif kind == 'last' then
      local last = value + 0
      if last > domain.any_last then domain.any_last = last end
      if subjects[field] == lane then domain.last = last end
    elseif kind == 'busy' then
      domain.any_busy, domain.busy = true, domain.busy or subjects[field] == lane
    end
  end
  if domain.trouble and tonumber(domain.trouble) < now then
    call('HDEL', key, 'trouble', 'reason', 'blocked')
    domain.trouble = nil
  end
  return domain
end

-- A domain as one of its lanes sees it: its stored fields, its `gap` and its number of `lanes`.
-- As a list, it is its running tasks in serving order. `steady` is its Crawl-delay if there is
-- no back-off to fade and no skim to end, so that a release which brings no news need not look.
local function survey(name, lane)
  local domain = read_domain(name, lane)
  local crawl_delay, lanes = tonumber(domain.crawl_delay), math.huge
  local imposed = crawl_delay or 0
  if domain.backoff then imposed = math.max(imposed, domain.backoff) end
  domain.gap, domain.steady = imposed, not domain.backoff and domain.skim == '1' and crawl_delay
  for turn = 1, #domain do
    local task = domain[turn]
    if task.delay > domain.gap then domain.gap = task.delay end
    if task.lanes < lanes then lanes = task.lanes end
  end
  if #domain > 1 then table.sort(domain, by_rank) end
  -- Until a page has been fetched, a Crawl-delay may still turn up.
  local ailing = (domain.reason or '') ~= ''
  if imposed == 0 and crawl_delay and not ailing and #domain > 0 then domain.lanes = lanes end
  return domain
end

-- When this lane may send its next request; nil while a lane that is no longer allowed is busy.
local function ready_at(domain, restarted)
  if domain.lanes == 1 and domain.any_busy then return nil end
  local last, gap = domain.lanes == 1 and domain.any_last or domain.last, domain.gap
  -- Leases of the second that Redis lost may still send requests, whatever the gap.
  return math.max(gap > 0 and last + gap or 0, restarted + START_WINDOW + gap, domain.hold or 0)
end
