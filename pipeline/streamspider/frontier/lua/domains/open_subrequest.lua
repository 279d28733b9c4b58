#!lua flags=allow-oom,no-cluster
-- Lets a rendered page send one request to a domain, or says how long it must wait.
-- In: {token, number, domain, origin, own: it is the lease's domain, crawl_delay, lifetime, most}
-- Out: {ms to wait, or 0 to go, or -1 if the lease is lost; 1 if the site is the cause; gap; backoff}
--@include lending
local BUSY, RESERVED, LEASES_TURN = 40, 1500, 600
if call('EXISTS', DomainKey.LEASE .. args.token) == 0 then return { -1, 0, 0, 0 } end
local key, open_key = DomainKey.DOMAIN .. args.domain, DomainKey.SUBREQUESTS .. args.domain
local domain = read_hash(key)
local backoff = tonumber(domain.backoff or 0)
local crawl_delay = math.max(args.crawl_delay, domain.crawl_delay or 0)
local gap = math.max(crawl_delay, backoff)

-- A page's own origin has just answered, whatever is stored of its health.
local function held_until()
  local stored = call('HGET', DomainKey.ORIGIN .. args.origin, 'health')
  local health = stored and cjson.decode(stored)
  local binds = health and health.strikes >= Constant.RUN and (health.firm or not args.own)
  return math.max(domain.hold or 0, binds and math.ceil(health.retry_at * 1000) or 0)
end

-- Those of a killed worker end with its leases.
local function count_open(most)
  call('ZREMRANGEBYSCORE', open_key, 0, now)
  if call('ZCARD', open_key) >= most then
    for _, ticket in ipairs(call('ZRANGE', open_key, 0, -1)) do
      if call('EXISTS', DomainKey.LEASE .. ticket:match('^(.*) ')) == 0 then
        call('ZREM', open_key, ticket)
      end
    end
  end
  return call('ZCARD', open_key)
end

-- Leases and subrequests take turns, so that neither starves the other.
local function wait_for_gap()
  local ours, theirs, busy = tonumber(domain.subrequest_ended or 0), 0, false
  for field, value in pairs(domain) do
    local kind, connection = field:match('^(%a+):(.*)$')
    if kind == 'last' then theirs = math.max(theirs, value) end
    if kind == 'busy' and domain['drawing:' .. connection] ~= value then busy = true end
  end
  local wait = busy and BUSY or math.max(ours, theirs) + gap - now
  if busy or theirs > ours then
    if wait > 0 then extend(key, 'lent', now + RESERVED) end
  elseif not args.own and call('ZSCORE', DomainKey.DUE, args.domain) then
    wait = wait + LEASES_TURN
  end
  return wait
end

local held = held_until() - now
if held > 0 then return { held, 1, gap, backoff } end
local most = gap > 0 and 1 or args.most
if count_open(most) >= most then return { BUSY, 0, gap, backoff } end
if gap > 0 then
  local wait = wait_for_gap()
  if wait > 0 then return { wait, backoff > crawl_delay and 1 or 0, gap, backoff } end
  extend(key, 'lent', now + args.lifetime + gap)
end
call('ZADD', open_key, now + args.lifetime, args.token .. ' ' .. args.number)
call('PEXPIRE', open_key, math.max(args.lifetime, call('PTTL', open_key)))
return { 0, 0, gap, backoff }
