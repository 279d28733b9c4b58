#!lua flags=allow-oom,no-cluster
-- Lets one lease in the cluster fetch an origin's robots.txt.
-- In: {origin, token}   Out: 1 if the claim is this lease's.
--@include base
local FRESH = Constant.ROBOTS_FRESH_MS
local key = DomainKey.ORIGIN .. args.origin
local v = call('HMGET', key, 'claim', 'hop_until', 'read_at')
if now - (v[3] or 0) < FRESH or tonumber(v[2] or 0) > now then return 0 end
if v[1] and v[1] ~= args.token and call('EXISTS', DomainKey.LEASE .. v[1]) == 1 then return 0 end
call('HSET', key, 'claim', args.token)
call('PEXPIRE', key, FRESH)
return 1
