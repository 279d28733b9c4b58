#!lua flags=allow-oom,no-cluster
-- Lets one lease in the cluster fetch an origin's robots.txt.
-- In: {origin, token, fresh}   Out: 1 if the claim is this lease's.
--@include base
local key = 'spider:origin:' .. args.origin
local v = call('HMGET', key, 'claim', 'hop_until', 'read_at')
if now - (v[3] or 0) < args.fresh or tonumber(v[2] or 0) > now then return 0 end
if v[1] and v[1] ~= args.token and call('EXISTS', 'spider:lease:' .. v[1]) == 1 then return 0 end
call('HSET', key, 'claim', args.token)
call('PEXPIRE', key, args.fresh)
return 1
