--@include enqueue
-- A domain with many tasks keeps them in sorted sets, so that a lease need not read them all.
-- Tasks still arrive as fields of the domain's hash, and leave once they are found inactive.
-- The hash's field `crowd` says that the sets exist, and for which `option_changes` they are right.
local MOST_IN_HASH = 16
local BACKGROUND = 1e14 -- added to a rank
local NEWCOMER = now - 1e13 -- a rank below zero: before all that were served, in order of arrival

local function leave_crowd(domain, id)
  call('ZREM', DomainKey.DELAYS .. domain.name, id)
  call('ZREM', DomainKey.CONNECTIONS .. domain.name, id)
  call('ZREM', DomainKey.TURNS .. domain.name, id)
  if call('EXISTS', DomainKey.TURNS .. domain.name) == 0 then call('HDEL', domain.key, 'crowd') end
end

local function ranked(task, turn) return turn + (task.background and BACKGROUND or 0) end

local function turn_of(rank) return rank > BACKGROUND / 2 and rank - BACKGROUND or rank end

local function place_in_crowd(domain, task, turn)
  call('ZADD', DomainKey.TURNS .. domain.name, ranked(task, turn), task.id)
  call('ZADD', DomainKey.DELAYS .. domain.name, -task.delay, task.id)
  call('ZADD', DomainKey.CONNECTIONS .. domain.name, task.connections, task.id)
end

-- The active task that follows `passed` others in one of the sets.
local function next_in_crowd(domain, set, passed)
  while true do
    local id = call('ZRANGE', set .. domain.name, passed, passed)[1]
    local task = id and get_task_to_serve(id)
    if not task or task.active then return task end
    leave_crowd(domain, id)
  end
end

local function read_options_again(domain)
  local ranks = call('ZRANGE', DomainKey.TURNS .. domain.name, 0, -1, 'WITHSCORES')
  for i = 1, #ranks, 2 do
    place_in_crowd(domain, get_task_to_serve(ranks[i]), turn_of(ranks[i + 1] + 0))
  end
end

-- Moves the domain's listed tasks to the sets. In their place it lists the one with the longest
-- delay and the one with the fewest connections.
local function gather_crowd(domain)
  local changes = call('HGET', ServerKey.STATE, 'option_changes') or '0'
  if domain.crowd ~= changes then
    read_options_again(domain)
    call('HSET', domain.key, 'crowd', changes)
    domain.crowd = changes
  end
  for at = #domain, 1, -1 do
    local task = table.remove(domain, at)
    local known = call('ZSCORE', DomainKey.TURNS .. domain.name, task.id)
    local turn = turn_of(tonumber(known or task.rank))
    place_in_crowd(domain, task, turn == 0 and NEWCOMER or turn)
    call('HDEL', domain.key, 'task:' .. task.id)
  end
  domain[1] = next_in_crowd(domain, DomainKey.DELAYS, 0)
  domain[2] = next_in_crowd(domain, DomainKey.CONNECTIONS, 0)
end
