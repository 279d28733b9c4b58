#!lua flags=allow-oom,no-cluster
-- The domains of some leases, for people to read.
-- In: {tokens}   Out: for each token its domain, or '' if it has none or is stale.
--@include leases
local leases, domains = read_leases(args.tokens), {}
for i, token in ipairs(args.tokens) do domains[i] = leases[token] and leases[token].domain or '' end
return domains
