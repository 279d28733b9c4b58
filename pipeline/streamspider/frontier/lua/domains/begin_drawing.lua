#!lua flags=allow-oom,no-cluster
-- From now on a lease sends only subrequests, so other pages' may take turns with its own.
-- Without that, two pages that need each other's domains would wait for ever.
-- In: {token, ended_ago: of its document}   Out: 1, or 0 if the lease is lost.
--@include leases
local lease = read_lease(args.token)
if not lease then return 0 end
local key = DomainKey.DOMAIN .. lease.domain
local last = math.max(now - args.ended_ago, call('HGET', key, 'subrequest_ended') or 0)
call('HSET', key, 'drawing:' .. lease.connection, args.token, 'subrequest_ended', last)
return 1
