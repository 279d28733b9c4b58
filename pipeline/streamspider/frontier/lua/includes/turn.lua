--@include enqueue
-- Whose turn it is on a domain, and when.

-- Returns the domain's tasks in serving order, its gap and its number of lanes.
local function survey(domain, state)
  local turns, lanes = {}, math.huge
  local imposed = math.max(tonumber(state.crawl_delay or 0), tonumber(state.backoff or 0))
  local gap = imposed
  for field, served in pairs(state) do
    if field:sub(1, 5) == 'task:' then
      local task = get_task(field:sub(6))
      if task.active then
        turns[#turns + 1] = { task = task, rank = served + (task.background and 1e14 or 0) }
        gap, lanes = math.max(gap, task.delay), math.min(lanes, task.lanes)
      else
        call('HDEL', domain_key(domain), field)
      end
    end
  end
  table.sort(turns, function(a, b) return a.rank < b.rank end)
  -- Until a page has been fetched, a Crawl-delay may still turn up.
  local ailing = (state.reason or '') ~= ''
  if imposed > 0 or not state.crawl_delay or ailing or #turns == 0 then lanes = 1 end
  return turns, gap, lanes
end

-- When this lane may send its next request; nil while a lane that is no longer allowed is busy.
local function ready_at(state, lane, lanes, gap, restarted)
  -- Leases of the second that Redis lost may have sent requests.
  local last = math.max(restarted, tonumber(state['last:' .. lane] or 0))
  if lanes == 1 then
    for field, value in pairs(state) do
      local kind = field:sub(1, 5)
      if kind == 'busy:' then return nil end
      if kind == 'last:' then last = math.max(last, tonumber(value)) end
    end
  end
  return math.max(gap > 0 and last + gap or 0, tonumber(state.hold or 0))
end
