#!lua flags=no-writes,no-cluster
-- The little that it takes to count and order many tasks.
-- In: {ids}   Out: JSON, for each of them that exists [id, state, has started, pending, spider].
--@include base
local briefs = {}
for _, id in ipairs(args.ids) do
  local v = call('HMGET', TaskKey.TASK .. id, 'state', 'started', 'pending', 'spider')
  if v[1] then briefs[#briefs + 1] = { id, v[1], v[2] ~= false, tonumber(v[3]) or 0, v[4] } end
end
return #briefs > 0 and cjson.encode(briefs) or '[]'
