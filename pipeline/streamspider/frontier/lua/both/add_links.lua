#!lua flags=no-cluster
-- Drops seen links and appends the rest to their lists. Refused when Redis is full.
-- In: {lists: rows of (token, task, domain, suffix, priority, stage, how many links),
--      keys, entries: those of all links, in the same order,
--      left_out?: [{task, rule, most, keys, notes}], links that are not to be queued}
-- Out: for each row, how many were new; -1 if its lease is stale.
--      Then for each of `left_out`, 1 if its task has no more room for that rule.
--@include left_out
--@include seen
--@include enqueue
--@include leases
if call('HEXISTS', ServerKey.STATE, 'full') == 1 then
  return redis.error_reply('OOM over budget')
end

local ROW, lists, keys, entries = 7, args.lists, args.keys, args.entries

-- Stale leases are rare, so one command asks about all.
local function all_leases_open()
  local leases = {}
  for at = 1, #lists, ROW do leases[#leases + 1] = lease_key(lists[at]) end
  return #leases > 0 and #leases <= MOST_WORDS and call('EXISTS', unpack(leases)) == #leases
end

local results, all_open, links_before = {}, all_leases_open(), 0
for at = 1, #lists, ROW do
  local token, task_id, domain, suffix, priority, stage, size = unpack(lists, at, at + ROW - 1)
  local task, new = get_task(task_id), {}
  local open = all_open or call('EXISTS', lease_key(token)) == 1
  if open and task.open then
    local new_keys = has_left_out(task) and {}
    for link = links_before + 1, links_before + size do
      if mark_seen(task, keys[link]) then
        new[#new + 1] = entries[link]
        if new_keys then new_keys[#new] = keys[link] end
      end
    end
    if new_keys then take_back(task, new_keys) end
  end
  if #new > 0 then
    enqueue(task, domain, suffix, priority, 'RPUSH', new)
    count_pending(task, stage, #new)
  end
  results[#results + 1], links_before = open and #new or -1, links_before + size
end
for _, links in ipairs(args.left_out or {}) do
  local task = get_task(links.task)
  results[#results + 1] = task.open and note_left_out(task, links) or 0
end
save_tasks()
return results
