#!lua flags=allow-oom,no-cluster
-- Keeps a robots.txt that was read for a subrequest, at once: other pages wait for it.
-- In: {origin, domain, robots, crawl_delay}
--@include lending
local key = DomainKey.ORIGIN .. args.origin
call('HDEL', key, 'claim', 'hop_until')
call('HSET', key, 'robots', args.robots, 'read_at', now)
call('PEXPIRE', key, Constant.ROBOTS_FRESH_MS)
if args.crawl_delay > 0 then
  extend(DomainKey.DOMAIN .. args.domain, 'lent', now + args.crawl_delay)
end
