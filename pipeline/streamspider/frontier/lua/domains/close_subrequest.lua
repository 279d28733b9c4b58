#!lua flags=allow-oom,no-cluster
-- Ends a subrequest, and slows its domain down if the response has asked for that.
-- In: {token, number, domain, origin, crawl_delay, lent: it had the domain to itself, pause, backoff?,
--      given_up?: {health, lasts}, for a Retry-After that is too long to wait for}
--@include lending
local key, ended = DomainKey.DOMAIN .. args.domain, now + 1 -- the clock is rounded down
call('ZREM', DomainKey.SUBREQUESTS .. args.domain, args.token .. ' ' .. args.number)
extend(key, 'subrequest_ended', ended)
if args.backoff == 0 then
  call('HDEL', key, 'backoff')
elseif args.backoff then
  call('HSET', key, 'backoff', args.backoff)
end
if args.pause > 0 then extend(key, 'hold', ended + args.pause) end
if args.given_up then
  call('HSET', DomainKey.ORIGIN .. args.origin, 'health', args.given_up.health)
  call('PEXPIRE', DomainKey.ORIGIN .. args.origin, Constant.ORIGIN_TTL_MS)
  extend(key, 'trouble', now + args.given_up.lasts)
end
local v = call('HMGET', key, 'crawl_delay', 'backoff')
local gap = math.max(args.crawl_delay, v[1] or 0, v[2] or 0)
if args.lent then call('HDEL', key, 'lent') end
if gap > 0 then extend(key, 'lent', ended + gap) end
