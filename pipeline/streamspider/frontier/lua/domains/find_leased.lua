#!lua flags=no-writes,no-cluster
-- In: {tokens, text}   Out: [[task, entry]] for each unsettled entry of these leases with the text.
--@include leases
local found = {}
for _, lease in pairs(read_leases(args.tokens)) do
  if lease and lease.packed:find(args.text, 1, true) then
    for index = 1, lease.size do
      local entry = not lease[index] and entry_of(lease, index)
      if entry and entry:find(args.text, 1, true) then found[#found + 1] = { lease.task, entry } end
    end
  end
end
return found
