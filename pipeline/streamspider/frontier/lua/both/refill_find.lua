#!lua flags=no-writes,no-cluster
-- Finds spilled lists that have run shorter than `below`.
-- In: {cursor, below}   Out: {cursor, [[list, chunk]]}
--@include tasks
local page, found = call('HSCAN', DomainKey.SPILLED, args.cursor, 'COUNT', 500), {}
for i = 1, #page[2], 2 do
  local list, length = page[2][i], redis.pcall('LLEN', page[2][i])
  local short = type(length) ~= 'number' or length < args.below
  if short and get_task(page[2][i + 1]:match('^%S+')).active then
    found[#found + 1] = { list, call('LINDEX', DomainKey.CHUNKS .. list, 0) }
  end
end
return { page[1], found }
