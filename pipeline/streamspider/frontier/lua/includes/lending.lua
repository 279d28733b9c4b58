--@include base
-- A domain with a Crawl-delay or a back-off is lent to one subrequest at a time. Until the time in
-- its field `lent`, it gives no lease.
local IDLE_TTL = 3600 * 1000

-- Sets a field of a domain, which need not have been crawled, to a time unless it has a later one.
local function extend(key, field, time)
  local ttl = call('PTTL', key)
  call('HSET', key, field, math.max(time, call('HGET', key, field) or 0))
  if ttl ~= -1 then call('PEXPIRE', key, math.max(ttl, time - now + IDLE_TTL)) end
end
