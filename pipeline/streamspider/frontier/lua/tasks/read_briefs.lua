#!lua flags=no-writes,no-cluster
-- The little that it takes to count and order many tasks.
-- In: {ids}
-- Out: JSON, for each that exists [id, state, has started, has ended, pages to go, spider, site].
--@include base
local briefs = {}
for _, id in ipairs(args.ids) do
  local key = TaskKey.TASK .. id
  local state, started, finished, pending, spider, site, max_pages =
    unpack(call('HMGET', key, 'state', 'started', 'finished', 'pending', 'spider', 'site', 'max_pages'))
  if state then
    local to_go = state ~= 'cancelled' and tonumber(pending) or 0
    if max_pages then
      local v = call('HMGET', key, 'fetched', 'failed', 'redirects')
      to_go = math.max(math.min(to_go, max_pages - (v[1] or 0) - (v[2] or 0) + (v[3] or 0)), 0)
    end
    briefs[#briefs + 1] = { id, state, started ~= false, finished ~= false, to_go, spider, site or '' }
  end
end
return #briefs > 0 and cjson.encode(briefs) or '[]'
